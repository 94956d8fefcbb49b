package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// firstPiece is how much is asked for before it is known whether the rest is wanted.
const firstPiece = 256 << 10

// Reader reads the version of an object that was there when it was opened.
type Reader struct {
	ctx    context.Context
	client *Client
	name   Name
	size   int64
	etag   *string

	body io.ReadCloser // nil between responses
	// offset is that of the next byte, and bodyStart that of the response's first.
	offset, bodyStart int64
}

// Open starts to read an object, which had some size when it was listed.
func (c *Client) Open(ctx context.Context, name Name, listedSize int64) (*Reader, error) {
	in := &s3.GetObjectInput{Bucket: &name.Bucket, Key: &name.Key}
	if listedSize > firstPiece {
		in.Range = byteRange(0, firstPiece)
	}
	out, err := request(ctx, c, c.s3.GetObject, in)
	if err != nil {
		return nil, err
	}
	r := &Reader{ctx: ctx, client: c, name: name, etag: out.ETag, body: out.Body, size: listedSize}
	if _, total, partial := strings.Cut(aws.ToString(out.ContentRange), "/"); partial {
		r.size, err = strconv.ParseInt(total, 10, 64)
	} else if out.ContentLength != nil {
		r.size = *out.ContentLength
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the server gave no size: %w", err), r.Close())
	}
	return r, nil
}

func byteRange(start, end int64) *string { return aws.String(fmt.Sprintf("bytes=%d-%d", start, end-1)) }

// Size is the length of the object.
func (r *Reader) Size() int64 { return r.size }

// fetch checks the answer too, as not every server heeds a condition or a range.
func (r *Reader) fetch(start, end int64) (io.ReadCloser, error) {
	out, err := request(r.ctx, r.client, r.client.s3.GetObject, &s3.GetObjectInput{Bucket: &r.name.Bucket, Key: &r.name.Key, Range: byteRange(start, end), IfMatch: r.etag})
	if err != nil {
		return nil, err
	}
	switch given := aws.ToString(out.ContentRange); {
	case aws.ToString(out.ETag) != aws.ToString(r.etag), given != "" && !strings.HasSuffix(given, fmt.Sprint("/", r.size)):
		err = errReplaced
	case !strings.HasPrefix(given, fmt.Sprintf("bytes %d-", start)) && start > 0:
		err = errors.New("the server does not send a part of an object when it is asked to")
	default:
		return out.Body, nil
	}
	return nil, errors.Join(err, out.Body.Close())
}

// Read asks for the rest when a response ends early, as long as each brings something.
func (r *Reader) Read(into []byte) (n int, err error) {
	for n == 0 && len(into) > 0 {
		if r.offset >= r.size {
			return 0, io.EOF
		}
		if r.body == nil {
			if r.body, err = r.fetch(r.offset, r.size); err != nil {
				return 0, err
			}
			r.bodyStart = r.offset
		}
		n, err = r.body.Read(into)
		if r.offset += int64(n); err == nil {
			continue
		}
		if _ = r.Close(); r.offset == r.bodyStart {
			return 0, r.cut(err)
		}
	}
	return n, nil
}

// ReadAt makes one request. It may be called from several goroutines.
func (r *Reader) ReadAt(into []byte, start int64) (int, error) {
	size := min(int64(len(into)), r.size-start)
	if size <= 0 {
		return 0, io.EOF
	}
	body, err := r.fetch(start, start+size)
	if err != nil {
		return 0, err
	}
	defer func() { _ = body.Close() }()
	n, err := io.ReadFull(body, into[:size])
	switch {
	case err != nil:
		return n, r.cut(err)
	case n < len(into):
		return n, io.EOF
	}
	return n, nil
}

// cut does not wrap its cause, which could pass for the end of the object.
func (r *Reader) cut(cause error) error {
	return cmp.Or(r.ctx.Err(), fmt.Errorf("the connection was cut while the object was being read (%v): run again", cause))
}

// Close ends the response that is being read.
func (r *Reader) Close() (err error) {
	if r.body != nil {
		err, r.body = r.body.Close(), nil
	}
	return err
}
