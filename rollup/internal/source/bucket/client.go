// Package bucket lists and reads objects in S3 and its kin, with the usual AWS settings. It stores no key and shows none.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
)

// Name says which object is meant or, to a listing, what the keys start with.
type Name struct{ Bucket, Key string }

// Object describes an object.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
	ETag     string
}

// Client serves one job.
type Client struct {
	s3 *s3.Client
	// unreachable is set once the server has not answered, so that each of many objects need not wait for it again.
	unreachable atomic.Pointer[error]
}

// Connect reads the environment and the profile, and finds the keys.
func Connect(ctx context.Context) (*Client, error) {
	const longestSilence = time.Minute
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithReadTimeout(longestSilence)),
		config.WithLogger(logging.Nop{}),
		config.WithResponseChecksumValidation(aws.ResponseChecksumValidationWhenRequired), // ranges have no checksums
	)
	if err != nil {
		return nil, fmt.Errorf("the AWS settings cannot be read: %v", err)
	}
	if _, err := settings.Credentials.Retrieve(ctx); err != nil { // its text may quote what a credential_process printed
		return nil, cmp.Or(ctx.Err(), errNoKeys)
	}
	style, err := addressingStyle()
	if err != nil {
		return nil, err
	}
	return &Client{s3: s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle = style == "path" || style == "auto" && wantsPathStyle(aws.ToString(o.BaseEndpoint))
		o.APIOptions = append(o.APIOptions, leaveEncodingUnsigned)
	})}, nil
}

// leaveEncodingUnsigned sets Accept-Encoding after the signing, since Google rewrites it before it checks a signature.
func leaveEncodingUnsigned(stack *middleware.Stack) error {
	step, err := stack.Finalize.Remove("DisableAcceptEncodingGzip")
	if err != nil {
		return err
	}
	return stack.Finalize.Add(step, middleware.After)
}

// addressingStyle reads a setting of the profile that the AWS command line honours and the library does not.
func addressingStyle() (string, error) {
	env, _ := config.NewEnvConfig()
	text, _ := os.ReadFile(cmp.Or(env.SharedConfigFile, config.DefaultSharedConfigFilename())) // there may be none
	wanted, profile, style := cmp.Or(env.SharedConfigProfile, "default"), "", "auto"
	for line := range strings.Lines(string(text)) {
		if section, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			section, _, _ = strings.Cut(section, "]")
			profile = strings.Trim(strings.TrimPrefix(strings.TrimSpace(section), "profile "), ` "'`)
		}
		key, value, _ := strings.Cut(line, "=")
		if words := strings.Fields(value); profile == wanted && strings.TrimSpace(key) == "addressing_style" && len(words) > 0 {
			style = words[0]
		}
	}
	if style != "path" && style != "virtual" && style != "auto" {
		return "", fmt.Errorf("addressing_style is %q in the AWS profile %s: write path, virtual or auto", style, wanted)
	}
	return style, nil
}

// wantsPathStyle is true of a server that may have no host name for each bucket. The large clouds insist on one.
func wantsPathStyle(endpoint string) bool {
	clouds := []string{".amazonaws.com", ".aliyuncs.com", ".myqcloud.com", ".volces.com", ".ivolces.com", ".myhuaweicloud.com"}
	address, err := url.Parse(endpoint)
	return err == nil && endpoint != "" && !slices.ContainsFunc(clouds, func(cloud string) bool {
		return strings.HasSuffix(address.Hostname(), cloud)
	})
}

// request makes one call of the library, and explains its failure.
func request[In, Out any](ctx context.Context, c *Client, call func(context.Context, *In, ...func(*s3.Options)) (*Out, error), in *In) (*Out, error) {
	if earlier := c.unreachable.Load(); earlier != nil {
		return nil, *earlier
	}
	out, err := call(ctx, in)
	if err == nil {
		return out, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err = explain(err, c.s3.Options().Region); errors.Is(err, errUnreachable) {
		c.unreachable.Store(&err)
	}
	return nil, err
}

// Head describes an object. One that is not there gives [fs.ErrNotExist], as may a bucket that is not.
func (c *Client) Head(ctx context.Context, name Name) (Object, error) {
	out, err := request(ctx, c, c.s3.HeadObject, &s3.HeadObjectInput{Bucket: &name.Bucket, Key: &name.Key})
	if err != nil {
		return Object{}, err
	}
	return Object{name.Key, aws.ToInt64(out.ContentLength), aws.ToTime(out.LastModified), aws.ToString(out.ETag)}, nil
}

// HasAny reports whether any key has a prefix.
func (c *Client) HasAny(ctx context.Context, prefix Name) (bool, error) {
	in := listInput(prefix)
	in.MaxKeys = aws.Int32(1)
	page, err := request(ctx, c, c.s3.ListObjectsV2, in)
	return err == nil && (len(page.Contents) > 0 || aws.ToBool(page.IsTruncated)), err
}

// listInput asks for escaped keys, since XML cannot carry control characters.
func listInput(prefix Name) *s3.ListObjectsV2Input {
	return &s3.ListObjectsV2Input{Bucket: &prefix.Bucket, Prefix: &prefix.Key, EncodingType: types.EncodingTypeUrl}
}

// List shows the objects whose keys have a prefix to visit, until that returns false.
func (c *Client) List(ctx context.Context, prefix Name, visit func(Object) bool) error {
	for in := listInput(prefix); ; {
		page, err := request(ctx, c, c.s3.ListObjectsV2, in)
		if err != nil {
			return err
		}
		for _, o := range page.Contents {
			key := aws.ToString(o.Key)
			if plain, err := url.QueryUnescape(key); err == nil && page.EncodingType == types.EncodingTypeUrl {
				key = plain
			}
			if !visit(Object{key, aws.ToInt64(o.Size), aws.ToTime(o.LastModified), aws.ToString(o.ETag)}) {
				return nil
			}
		}
		// The library's paginator takes a page that is cut short, or that names no next one, for the last.
		switch next := aws.ToString(page.NextContinuationToken); {
		case page.IsTruncated != nil && !*page.IsTruncated:
			return nil
		case next == "" || next == aws.ToString(in.ContinuationToken):
			return errShortListing
		}
		in.ContinuationToken = page.NextContinuationToken
	}
}
