package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// firstPiece is how much is asked for before it is known whether the rest is wanted.
const firstPiece = 256 << 10

// unknownSize is that of an object which the server unpacks on the way.
const unknownSize = math.MaxInt64

// download reads some bytes, in order, of the version of an object that was there when it was opened.
type download struct {
	ctx    context.Context
	client *s3Client
	path   string
	etag   string
	size   int64

	offset, end int64
	body        io.ReadCloser // nil between responses
	// bodyStart is where the reading of the response began, and bodyEnd is where the response says that it ends.
	bodyStart, bodyEnd int64
}

// seekableDownload is that of a server which sends ranges.
type seekableDownload struct{ *download }

// open starts to read an object. Only the response says how long it is, as the listed size may be a packed one.
func (c *s3Client) open(ctx context.Context, path string, listedSize int64) (io.ReadCloser, error) {
	bucket, key := locate(path)
	in := &s3.GetObjectInput{Bucket: bucket, Key: key}
	if listedSize > firstPiece {
		in.Range = byteRange(0, firstPiece)
	}
	out, err := request(ctx, c, c.s3.GetObject, in)
	if err != nil {
		return nil, err
	}
	start, end, size := placeOf(out)
	if start != 0 {
		return nil, errors.Join(errBadRange, out.Body.Close())
	}
	d := &download{ctx: ctx, client: c, path: path, etag: aws.ToString(out.ETag), size: size, end: size}
	d.body, d.bodyEnd = out.Body, end
	if out.ContentRange != nil {
		return seekableDownload{d}, nil
	}
	return d, nil
}

func byteRange(start, end int64) *string { return aws.String(fmt.Sprintf("bytes=%d-%d", start, end-1)) }

// placeOf says where in the object a response lies, and how long the whole object is.
func placeOf(out *s3.GetObjectOutput) (start, end, size int64) {
	if out.ContentRange == nil {
		size = *cmp.Or(out.ContentLength, aws.Int64(unknownSize))
		return 0, size, size
	}
	if _, err := fmt.Sscanf(*out.ContentRange, "bytes %d-%d/%d", &start, &end, &size); err != nil {
		return unknownSize, unknownSize, unknownSize
	}
	return start, end + 1, size
}

// resume asks for the rest. It checks the answer too, as not every server heeds a condition or a range.
func (d *download) resume() error {
	bucket, key := locate(d.path)
	in := &s3.GetObjectInput{Bucket: bucket, Key: key}
	if d.size != unknownSize {
		in.Range = byteRange(d.offset, d.end)
	}
	if d.etag != "" && !strings.HasPrefix(d.etag, "W/") { // a weak one never matches
		in.IfMatch = &d.etag
	}
	out, err := request(d.ctx, d.client, d.client.s3.GetObject, in)
	if err != nil {
		return err
	}
	start, end, size := placeOf(out)
	d.body, d.bodyStart, d.bodyEnd = out.Body, d.offset, end
	if start > d.offset {
		return errBadRange
	}
	if aws.ToString(out.ETag) != d.etag || size != d.size {
		return errReplaced
	}
	if _, err := io.CopyN(io.Discard, d.body, d.offset-start); err != nil {
		return d.cut(err)
	}
	return nil
}

// Read goes on after a response that ends early, as long as each brings something.
func (d *download) Read(into []byte) (n int, err error) {
	for n == 0 && len(into) > 0 {
		if d.offset == d.end {
			return 0, io.EOF
		}
		if d.body == nil {
			if err := d.resume(); err != nil {
				_ = d.Close()
				return 0, err
			}
		}
		n, err = d.body.Read(into[:min(int64(len(into)), d.end-d.offset)])
		switch d.offset += int64(n); {
		case d.offset > d.bodyEnd:
			return 0, errBadRange
		case err == io.EOF && d.size == unknownSize:
			d.end = d.offset
		case err != nil && d.offset == d.bodyStart:
			return 0, d.cut(err)
		case err != nil:
			_ = d.Close()
		}
	}
	return n, nil
}

// cut does not wrap its cause, which could pass for the end of the object.
func (d *download) cut(cause error) error {
	return cmp.Or(d.ctx.Err(), fmt.Errorf("the connection was cut while the object was being read (%v): run again",
		cause))
}

// Close ends the response that is being read.
func (d *download) Close() (err error) {
	if d.body != nil {
		err, d.body = d.body.Close(), nil
	}
	return err
}

func (s seekableDownload) Size() int64 { return s.size }

// ReadAt may be called from several goroutines.
func (s seekableDownload) ReadAt(into []byte, start int64) (int, error) {
	part := download{ctx: s.ctx, client: s.client, path: s.path, etag: s.etag, size: s.size}
	part.offset, part.end = start, max(start, min(start+int64(len(into)), s.size))
	defer func() { _ = part.Close() }()
	n, err := io.ReadFull(&part, into)
	if err == io.ErrUnexpectedEOF {
		err = io.EOF
	}
	return n, err
}
