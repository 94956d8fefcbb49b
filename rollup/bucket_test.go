//go:build rclone

package rollup

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/parquet-go/parquet-go"

	"rolltop/rollup/model"
)

// These tests run against rclone's S3 server on loopback. They need rclone on the path:
//
//	go test -tags rclone -run Bucket ./rollup

const (
	testKey, testSecret = "testkey", "testsecret"
	bucketLogs          = "s3://shop/logs"
)

// bucketFixture is a pipeline whose source is a bucket, which is the folder s3/shop. A proxy stands before the server.
type bucketFixture struct {
	*fixture
	serverURL string
	// intercept may answer a request itself, or pass it on.
	intercept atomic.Pointer[interceptor]
	// These count the requests for objects, the listings, and the bytes of objects that were sent.
	fetches, listings, sent atomic.Int64
}

type interceptor func(w http.ResponseWriter, r *http.Request, server http.Handler)

// newBucketFixture takes how long the server may remember what a folder holds.
func newBucketFixture(tb testing.TB, cacheFor time.Duration) *bucketFixture {
	f := &bucketFixture{fixture: newFixture(tb, 30)}
	f.must(os.MkdirAll(f.in("s3/shop"), 0o755))
	f.serverURL = startRclone(tb, f.in("s3"), cacheFor)
	target, err := url.Parse(f.serverURL)
	f.must(err)
	server := httputil.NewSingleHostReverseProxy(target)
	server.ErrorLog = log.New(io.Discard, "", 0)
	server.ModifyResponse = func(r *http.Response) error {
		if r.Request.URL.Query().Has("list-type") {
			f.listings.Add(1)
		} else if r.Request.Method == http.MethodGet {
			f.fetches.Add(1)
			f.sent.Add(r.ContentLength)
		}
		return nil
	}
	f.when(func(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) })
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*f.intercept.Load())(w, r, server) }))
	tb.Cleanup(proxy.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": proxy.URL, "AWS_ENDPOINT_URL_S3": "", "AWS_ACCESS_KEY_ID": testKey, "AWS_SECRET_ACCESS_KEY": testSecret, "AWS_SESSION_TOKEN": "",
		"AWS_REGION": "", "AWS_PROFILE": "", "AWS_CONFIG_FILE": f.in("config"), "AWS_SHARED_CREDENTIALS_FILE": f.in("credentials"),
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONTAINER_CREDENTIALS_FULL_URI": "", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "",
		"AWS_WEB_IDENTITY_TOKEN_FILE": "", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false", "AWS_MAX_ATTEMPTS": "1",
	} {
		tb.Setenv(name, value)
	}
	f.configure(func(s *model.Settings) { s.Source = bucketLogs + "/" })
	return f
}

func startRclone(tb testing.TB, folder string, cacheFor time.Duration) string {
	rclone := exec.CommandContext(tb.Context(), "rclone", "serve", "s3", "--config", os.DevNull, "--addr", "127.0.0.1:0",
		"--auth-key", testKey+","+testSecret, "--dir-cache-time", cacheFor.String(), folder)
	messages, err := rclone.StderrPipe()
	if err := cmp.Or(err, rclone.Start()); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = rclone.Wait() })
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		if address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text()); address != "" {
			go func() { _, _ = io.Copy(io.Discard, messages) }()
			return address
		}
	}
	tb.Fatal("rclone did not start")
	return ""
}

func (f *bucketFixture) when(intercept interceptor) { f.intercept.Store(&intercept) }

func (f *bucketFixture) put(key, content string) string { return f.write("s3/shop/logs/"+key, content) }

// visitsOf is a log of some users of sku s on one day.
func visitsOf(prefix string, users int) string {
	var text strings.Builder
	text.WriteString("ds,sku,uid\n")
	for i := range users {
		fmt.Fprintf(&text, "20260101,s,%s%d\n", prefix, i)
	}
	return text.String()
}

// rewriting passes a request on, and changes the response before it is sent.
func rewriting(change func(r *http.Request, response *httptest.ResponseRecorder)) interceptor {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		response := httptest.NewRecorder()
		server.ServeHTTP(response, r)
		change(r, response)
		maps.Copy(w.Header(), response.Header())
		w.WriteHeader(response.Code)
		_, _ = response.Body.WriteTo(w)
	}
}

func isFetch(r *http.Request) bool {
	return r.Method == http.MethodGet && !r.URL.Query().Has("list-type")
}

func TestBucketIsListedInPagesAndFetchedOnce(t *testing.T) {
	f := newBucketFixture(t, time.Hour)
	const count = 1100
	for i := range count {
		f.put(fmt.Sprintf("a b+c/%d 100%%+é.csv", i), visitsOf(fmt.Sprint(i, "-"), 1))
	}
	for _, side := range []string{"_SUCCESS", "manifest", "q.csv.metadata", "_hidden/x.csv"} {
		f.put(side, "no log")
	}
	f.run()
	f.wantVerdict("1100 exact")
	f.fetches.Store(0)
	f.listings.Store(0)
	f.want("the files of a second run", len(f.run().Files), "0")
	f.want("its fetches and listings", []int64{f.fetches.Load(), f.listings.Load()}, "[0 6]") // three look for a table around the folder
	f.want("an object that is named", f.run(bucketLogs + "/a b+c/7 100%+é.csv").Files[0].Outcome, "duplicate")

	store, err := os.ReadFile(f.in("store.db"))
	f.must(err)
	f.want("a key in the store", bytes.Contains(store, []byte(testSecret)) || bytes.Contains(store, []byte(testKey)), "false")
}

func TestBucketFolderMarkersAreNoFiles(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	f.put("ds=20260101/part-0", visitsOf("u", 2))
	f.when(rewriting(func(r *http.Request, response *httptest.ResponseRecorder) { // rclone makes folders of markers
		var markers string
		for _, key := range []string{"logs/", "logs/ds=20260101", "logs/ds=20260101/", "logs/ds=20260101_$folder$", "logs/ds=20260102/"} {
			markers += "<Contents><Key>" + key + "</Key><Size>0</Size></Contents>"
		}
		if !isFetch(r) {
			response.Header().Del("Content-Length")
			response.Body = bytes.NewBufferString(strings.Replace(response.Body.String(), "<Contents>", markers+"<Contents>", 1))
		}
	}))
	f.want("the files", len(f.run().Files), "1")
	f.wantVerdict("2 exact")
}

func TestBucketFollowsTheRulesOfChangedFiles(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	first := f.put("ds=20260101/a", visitsOf("u", 20))
	f.run()
	f.put("ds=20260101/a", visitsOf("u", 30))
	f.run()
	f.wantVerdict("30 exact")

	// Only the ETag shows this change.
	info, err := os.Stat(first)
	f.must(err)
	f.put("ds=20260101/a", visitsOf("v", 30))
	later := info.ModTime().Truncate(time.Second).Add(time.Millisecond)
	f.must(os.Chtimes(first, later, later))
	f.refusedRun(model.Job{}, "rewrites delivery 2")
	f.replace()

	f.must(os.Remove(first))
	f.put("ds=20260101/b", visitsOf("w", 25))
	f.refusedRun(model.Job{}, "rewrites delivery 3")
	f.replace()
	f.wantVerdict("25 exact")

	f.put("ds=20260101/_temporary/0/c", "ds")
	f.run()
	f.wantVerdict("25 partial unfinished")
	f.must(os.RemoveAll(f.in("s3/shop/logs")))
	f.run()
	f.wantVerdict("25 exact")
}

func TestBucketMultipartObjectsAreFetchedOnce(t *testing.T) {
	f, ctx := newBucketFixture(t, time.Millisecond), t.Context()
	client := s3.New(s3.Options{
		BaseEndpoint: &f.serverURL, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider(testKey, testSecret, ""),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
	})
	bucket, key, content := new("shop"), new("logs/big.csv"), visitsOf("u", 40_000)
	upload, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: bucket, Key: key})
	f.must(err)
	var parts types.CompletedMultipartUpload
	for i, text := range []string{content[:len(content)/2], content[len(content)/2:]} {
		part, err := client.UploadPart(ctx, &s3.UploadPartInput{Bucket: bucket, Key: key, UploadId: upload.UploadId, PartNumber: new(int32(i + 1)), Body: strings.NewReader(text)})
		f.must(err)
		parts.Parts = append(parts.Parts, types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: part.ETag})
	}
	_, err = client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{Bucket: bucket, Key: key, UploadId: upload.UploadId, MultipartUpload: &parts})
	f.must(err)
	// Amazon's ETag for such an object is no hash of its bytes, but rclone's is.
	suffixed := func(text string) string {
		return regexp.MustCompile(`\b[0-9a-f]{32}\b`).ReplaceAllString(text, "${0}-2")
	}
	f.when(rewriting(func(r *http.Request, response *httptest.ResponseRecorder) {
		if isFetch(r) {
			response.Header().Set("ETag", suffixed(response.Header().Get("ETag")))
		} else {
			response.Header().Del("Content-Length")
			response.Body = bytes.NewBufferString(suffixed(response.Body.String()))
		}
	}))
	f.run()
	f.wantVerdict("40000 exact")
	f.want("the files of a second run", len(f.run().Files), "0")
}

func TestBucketObjectIsReadAsOneVersion(t *testing.T) {
	for replacedBefore, refused := range map[int64]bool{1: false, 2: true} {
		f := newBucketFixture(t, time.Millisecond)
		f.put("a.csv", visitsOf("u", 30_000))
		var fetches atomic.Int64
		f.when(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if isFetch(r) && fetches.Add(1) == replacedBefore {
				f.put("a.csv", visitsOf("v", 40_000))
			}
			server.ServeHTTP(w, r)
		})
		if refused {
			f.refusedRun(model.Job{}, "replaced while it was being read")
		} else {
			f.run()
			f.wantVerdict("40000 exact")
		}
		f.run()
		f.wantVerdict("40000 exact")
	}
}

func TestBucketConnectionIsCut(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	cutAfter := func(first, later int) {
		f.when(rewriting(func(r *http.Request, response *httptest.ResponseRecorder) {
			size := first
			if r.Header.Get("If-Match") != "" {
				size = later
			}
			if isFetch(r) {
				response.Body.Truncate(min(size, response.Body.Len()))
			}
		}))
	}
	f.put("a.csv", visitsOf("u", 1000))
	cutAfter(len(visitsOf("u", 500)), 0)
	f.refusedRun(model.Job{}, "the connection was cut")
	cutAfter(5000, 5000)
	f.run()
	f.wantVerdict("1000 exact")
}

// unpacking answers as R2 and GCS do for an object that is stored with Content-Encoding: gzip.
// It drops the connection after each of some numbers of bytes in turn.
func unpacking(plain string, cuts ...int) interceptor {
	var fetches atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !isFetch(r) {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("ETag", `W/"packed"`)
		flush := http.NewResponseController(w).Flush
		if i := int(fetches.Add(1)) - 1; i < len(cuts) {
			_, _ = io.WriteString(w, plain[:cuts[i]])
			_ = flush()
			panic(http.ErrAbortHandler)
		}
		_ = flush()
		_, _ = io.WriteString(w, plain)
	}
}

func TestBucketObjectThatIsUnpackedOnTheWay(t *testing.T) {
	for users, cuts := range map[int][]int{5000: nil, 200_000: nil, 50_000: {100_000, 300_000}} {
		f, plain := newBucketFixture(t, time.Millisecond), visitsOf("u", users)
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := io.WriteString(packer, plain)
		f.must(cmp.Or(err, packer.Close()))
		f.put("a.csv.gz", packed.String())
		f.when(unpacking(plain, cuts...))
		f.run()
		f.wantVerdict(fmt.Sprint(users, " exact"))
	}
}

func TestBucketRangeThatIsTooLongIsRefused(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	f.put("a.csv", visitsOf("u", 30_000))
	f.when(rewriting(func(r *http.Request, response *httptest.ResponseRecorder) {
		if isFetch(r) {
			response.Header().Del("Content-Length")
			response.Body = bytes.NewBufferString(visitsOf("u", 90_000))
		}
	}))
	f.refusedRun(model.Job{}, "does not send the part")
}

func TestBucketRequestsSuitOtherServers(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	f.put("a \x01+%41.csv", visitsOf("u", 2))
	f.when(rewriting(func(r *http.Request, response *httptest.ResponseRecorder) {
		if strings.Contains(r.Header.Get("Authorization"), "accept-encoding") || r.Header.Get("Accept-Encoding") != "identity" {
			t.Errorf("the request has %v", r.Header)
		}
	}))
	f.run()
	f.wantVerdict("2 exact")
}

func TestBucketTableIsRefused(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	f.put("plain/a.csv", visitsOf("u", 2))
	for kind, marker := range map[string]string{"Delta": "_delta_log/0.json", "Hudi": ".hoodie/x", "Iceberg": "metadata/v1.metadata.json"} {
		f.put(kind+"/"+marker, "{}")
		f.put(kind+"/data/ds=20260101/a.csv", visitsOf("deleted", 2))
		for _, below := range []string{"", "/data/ds=20260101", "/data/ds=20260101/a.csv"} {
			f.refusedRun(model.Job{Paths: []string{bucketLogs + "/" + kind + below}}, kind+" table")
		}
	}
	f.refusedRun(model.Job{}, "Delta table")
	f.wantVerdict("2 partial refused refused refused")
}

func TestBucketKeysMayAllowOnlyTheLogs(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	f.put("a.csv", visitsOf("u", 2))
	f.when(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if prefix := r.URL.Query().Get("prefix"); prefix != "" && !strings.HasPrefix(prefix, "logs/") {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			return
		}
		server.ServeHTTP(w, r)
	})
	f.run()
	f.wantVerdict("2 exact")
}

func TestBucketNamesTheRegionOrTheClock(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	for _, c := range []struct {
		status                             int
		code, message, header, value, want string
	}{
		{301, "PermanentRedirect", "", "X-Amz-Bucket-Region", "eu-west-1", "AWS_REGION=eu-west-1"},
		{400, "IllegalLocationConstraintException", "", "X-Amz-Bucket-Region", "ap-east-1", "AWS_REGION=ap-east-1"},
		{400, "AuthorizationHeaderMalformed", "the region is wrong; expecting 'home'", "Server", "", "AWS_REGION=home"},
		{400, "InvalidRegionName", "", "Server", "", "refuses the region us-east-1"},
		{403, "RequestTimeTooSkewed", "", "Server", "", "clock"},
		{403, "AccessDenied", "", "Date", "Mon, 01 Jan 2001 00:00:00 GMT", "clock"},
		{403, "AccessDenied", "", "X-Amz-Bucket-Region", "us-east-1", "access was refused"},
	} {
		f.when(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set(c.header, c.value)
			http.Error(w, "<Error><Code>"+c.code+"</Code><Message>"+c.message+"</Message></Error>", c.status)
		})
		f.refusedRun(model.Job{}, c.want)
	}
}

func TestBucketListingThatFailsChangesNothing(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	f.put("ds=20260101/a", visitsOf("u", 20))
	last := f.put("ds=20260101/z", visitsOf("v", 20))
	f.run()
	f.must(os.Rename(last, f.in("s3/shop/logs/ds=20260101/b")))
	f.put("ds=20260101/b", visitsOf("w", 20))
	for _, ending := range []string{"<IsTruncated>true</IsTruncated>", ""} {
		f.when(rewriting(func(_ *http.Request, response *httptest.ResponseRecorder) {
			response.Header().Del("Content-Length")
			response.Body = bytes.NewBufferString(strings.Replace(response.Body.String(), "<IsTruncated>false</IsTruncated>", ending, 1))
		}))
		f.refusedRun(model.Job{}, "listing stops before its end")
		f.wantVerdict("40 partial refused")
	}
	f.when(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	f.refusedRun(model.Job{}, "cannot be reached")

	f.when(rewriting(func(*http.Request, *httptest.ResponseRecorder) {}))
	f.refusedRun(model.Job{}, "rewrites delivery 2")
	f.replace()
	f.wantVerdict("40 exact")
}

func TestBucketSettingsAndTheirFaults(t *testing.T) {
	f := newBucketFixture(t, time.Millisecond)
	f.put("a.csv", visitsOf("u", 2))
	f.refusedRun(model.Job{Paths: []string{"s3://other/logs"}}, "no such bucket")
	f.refusedRun(model.Job{Paths: []string{"s3://shop/log"}}, "no object has this name")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	f.refusedRun(model.Job{}, "access was refused")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	f.refusedRun(model.Job{}, "no AWS keys")

	f.write("credentials", "[logs]\naws_access_key_id = "+testKey+"\naws_secret_access_key = "+testSecret+"\n")
	t.Setenv("AWS_PROFILE", "logs")
	f.run("s3://shop")
	f.wantVerdict("2 exact")
}

func TestBucketParquetIsReadByRange(t *testing.T) {
	type visit struct {
		Day     string `parquet:"ds,dict"`
		Payload []byte `parquet:"payload"`
		Sku     string `parquet:"sku,dict"`
		User    int    `parquet:"uid"`
	}
	f, visits := newBucketFixture(t, time.Millisecond), make([]visit, 4000)
	for i := range visits {
		visits[i] = visit{"20260101", make([]byte, 2000), "s", i}
	}
	var content bytes.Buffer
	f.must(parquet.Write(&content, visits, parquet.MaxRowsPerRowGroup(1500)))
	f.put("a.parquet", content.String())
	f.run()
	f.wantVerdict("4000 exact")
	f.want(fmt.Sprintf("%d bytes of %d being a tenth or less", f.sent.Load(), content.Len()), f.sent.Load() <= int64(content.Len()/10), "true")

	f = newBucketFixture(t, time.Millisecond)
	f.put("a.parquet", content.String())
	f.when(rewriting(func(r *http.Request, response *httptest.ResponseRecorder) {
		if isFetch(r) {
			response.Body.Truncate(min(response.Body.Len(), 5000))
		}
	}))
	f.run()
	f.wantVerdict("4000 exact")
}

func BenchmarkBucketIngest(b *testing.B) {
	f, text := newBucketFixture(b, time.Hour), []byte("event_time,sku,uid\n")
	b.Setenv("AWS_ENDPOINT_URL", f.serverURL)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 1_000_000 {
		text = fmt.Appendf(text, "2026-01-01 %02d:00:00,SKU%07d,u%012x\n", i*24/1_000_000, random.IntN(1e5), random.IntN(1e6))
	}
	for _, from := range [][2]string{{"local", f.put("a.csv", string(text))}, {"s3", bucketLogs}} {
		newFixture(b, 30).ingest(from[1]) // rclone hashes a file when it first lists it
		b.Run(from[0], func(b *testing.B) {
			for b.Loop() {
				newFixture(b, 30).ingest(from[1])
			}
		})
	}
}

func BenchmarkBucketUnchanged(b *testing.B) {
	f := newBucketFixture(b, time.Hour)
	for i := range 10_000 {
		f.put(fmt.Sprintf("%02d/%d.csv", i/100, i), visitsOf(fmt.Sprint(i, "-"), 1))
	}
	f.run()
	f.fetches.Store(0)
	f.listings.Store(0)
	for b.Loop() {
		f.run()
	}
	b.ReportMetric(float64(f.fetches.Load())/float64(b.N), "fetches/op")
	b.ReportMetric(float64(f.listings.Load())/float64(b.N), "listings/op")
}
