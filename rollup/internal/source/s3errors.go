package source

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"rolltop/rollup/model"
)

const checkKeys = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"

// allowedSkew is how old or new a signature may be.
const allowedSkew = 15 * time.Minute

var regionCodes = []string{"AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion",
	"InvalidRegionName"}

var (
	errNoKeys       = errors.New("no AWS keys were found, or they have expired: " + checkKeys)
	errUnreachable  = errors.New("the object storage cannot be reached")
	errShortListing = errors.New("the server's listing stops before its end: run again, " +
		"and check that AWS_ENDPOINT_URL names an S3 server")
	errBadRange = errors.New("the server does not send the part of an object that it is asked for: " +
		"copy the object to a local folder")
	errReplaced = errors.New("the object was replaced while it was being read: run again")
)

// explainS3 words a failed request. It leaves out the server's own message, which may quote a key.
func explainS3(err error, usedRegion string) error {
	if unsent, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		cause := unsent.Err
		if withURL, ok := errors.AsType[*url.Error](cause); ok {
			cause = withURL.Err
		}
		return fmt.Errorf("%w (%v): check the network, and AWS_ENDPOINT_URL", errUnreachable, cause)
	}
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	refusal, refused := errors.AsType[smithy.APIError](err)
	if !answered || !refused {
		return fmt.Errorf("the request to the object storage failed: %v", err)
	}
	code, status, header := refusal.ErrorCode(), response.HTTPStatusCode(), response.Response.Header
	region := header.Get("X-Amz-Bucket-Region")
	expected := regexp.MustCompile(`expecting '([\w-]+)'`).FindStringSubmatch(refusal.ErrorMessage())
	if expected != nil {
		region = expected[1]
	}
	serverTime, noTime := http.ParseTime(header.Get("Date"))
	clocksDiffer := noTime == nil && time.Since(serverTime).Abs() > allowedSkew
	switch {
	case code == "NoSuchBucket":
		return errors.New("there is no such bucket: check its name, and AWS_ENDPOINT_URL")
	case code == "NoSuchKey", code == "NotFound" && response.Response.Request.Method == http.MethodHead:
		return model.Errorf(fs.ErrNotExist, "there is no such object")
	case code == "InvalidObjectState":
		return errors.New("the object is archived: restore it, or skip it")
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return errReplaced
	case code == "RequestTimeTooSkewed", code == "RequestExpired", clocksDiffer && status == http.StatusForbidden:
		return fmt.Errorf("this machine's clock is too far from the server's (%s): set it right, and run again", code)
	case region != "" && region != usedRegion && status <= http.StatusBadRequest:
		return fmt.Errorf("the bucket is in another region than %s: set AWS_REGION=%s", usedRegion, region)
	case status == http.StatusMovedPermanently, slices.Contains(regionCodes, code):
		return fmt.Errorf("the server refuses the region %s (%s): set AWS_REGION to the bucket's", usedRegion, code)
	case status == http.StatusForbidden, status == http.StatusUnauthorized, code == "ExpiredToken":
		return model.Errorf(fs.ErrPermission,
			"access was refused (%s): %s, and that they allow s3:ListBucket and s3:GetObject", code, checkKeys)
	}
	return fmt.Errorf("the object storage answered %d (%s)", status, code)
}
