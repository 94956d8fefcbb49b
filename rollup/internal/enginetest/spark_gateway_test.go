//go:build spark

package enginetest

import (
	"cmp"
	"context"
	"math"
	"net"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive"
	"github.com/beltran/gohive/hiveserver"

	"rolltop/rollup/model"
)

// gateway stands before the server as Kyuubi and Ranger do: it rewords errors, and can cap results and deny statements.
// It also records the statements.
type gateway struct {
	address string

	mu         sync.Mutex
	statements []string
	mostRows   int
	denied     *regexp.Regexp
	// stalled, while it is locked, holds back the answer to a denied statement.
	stalled sync.RWMutex
}

// changes matches every statement that does not merely read.
const changes = `^(?:[^SWDRE(]|SET|DROP|DELETE|RESET|REPLACE|WITH(?s:.*)INSERT)`

func newGateway(t testing.TB) *gateway {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	g := &gateway{address: listener.Addr().String()}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go g.serve(conn)
		}
	}()
	return g
}

// to is the way into a database.
func (g *gateway) to(d database) *model.Warehouse {
	return &model.Warehouse{URL: "hive2://etl@" + g.address + "/" + d.name, Auth: model.AuthNoSASL}
}

// limit caps results unless mostRows is zero, and denies the statements that match a pattern.
func (g *gateway) limit(mostRows int, denied string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mostRows, g.denied = mostRows, regexp.MustCompile(denied)
}

// stall keeps the statements that match a pattern from the server, and leaves them unanswered until release.
func (g *gateway) stall(pattern string) (reached func() bool, release func()) {
	g.stalled.Lock()
	g.limit(0, pattern)
	reached = func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		return slices.ContainsFunc(g.statements, g.denied.MatchString)
	}
	return reached, func() {
		g.limit(0, "^$")
		g.stalled.Unlock()
	}
}

// during returns the statements that some work sent.
func (g *gateway) during(work func()) []string {
	g.mu.Lock()
	before := len(g.statements)
	g.mu.Unlock()
	work()
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.statements[before:])
}

func (g *gateway) serve(near net.Conn) {
	far := must(net.Dial("tcp", server.address))
	defer func() { _, _ = near.Close(), far.Close() }()
	sasl := must(gohive.NewTSaslTransport(thrift.NewStreamTransportRW(far), "", "PLAIN", map[string]string{"username": "etl", "password": "unused"}, 100<<20))
	if sasl.Open() != nil {
		return
	}
	binary := thrift.NewTBinaryProtocolFactoryConf(nil)
	processor := hiveserver.NewTCLIServiceProcessor(&passage{TCLIService: hiveserver.NewTCLIServiceClientFactory(sasl, binary), gateway: g})
	protocol := binary.GetProtocol(thrift.NewStreamTransportRW(near))
	for more := true; more; {
		more, _ = processor.Process(context.Background(), protocol, protocol)
	}
}

// passage is one session through a gateway.
type passage struct {
	hiveserver.TCLIService
	gateway  *gateway
	rowsLeft int
}

const kyuubiSays = "org.apache.kyuubi.KyuubiSQLException: Error operating ExecuteStatement: "

func (p *passage) ExecuteStatement(ctx context.Context, request *hiveserver.TExecuteStatementReq) (*hiveserver.TExecuteStatementResp, error) {
	g := p.gateway
	g.mu.Lock()
	g.statements, p.rowsLeft = append(g.statements, request.Statement), cmp.Or(g.mostRows, math.MaxInt)
	denied := g.denied != nil && g.denied.MatchString(request.Statement)
	g.mu.Unlock()
	if denied {
		g.stalled.RLock()
		defer g.stalled.RUnlock()
		said := kyuubiSays + "org.apache.kyuubi.plugin.spark.authz.AccessControlException: Permission denied: user [etl] does not have that privilege"
		return &hiveserver.TExecuteStatementResp{Status: &hiveserver.TStatus{StatusCode: hiveserver.TStatusCode_ERROR_STATUS, ErrorMessage: &said}}, nil
	}
	return p.TCLIService.ExecuteStatement(ctx, request)
}

func (p *passage) GetOperationStatus(ctx context.Context, request *hiveserver.TGetOperationStatusReq) (*hiveserver.TGetOperationStatusResp, error) {
	reply, err := p.TCLIService.GetOperationStatus(ctx, request)
	if err == nil && reply.ErrorMessage != nil {
		reply.ErrorMessage = new(kyuubiSays + *reply.ErrorMessage)
	}
	return reply, err
}

func (p *passage) FetchResults(ctx context.Context, request *hiveserver.TFetchResultsReq) (*hiveserver.TFetchResultsResp, error) {
	reply, err := p.TCLIService.FetchResults(ctx, request)
	if err != nil || reply.Results == nil {
		return reply, err
	}
	var kept int
	for _, column := range reply.Results.Columns {
		if texts := column.StringVal; texts != nil {
			kept = min(len(texts.Values), p.rowsLeft)
			texts.Values = texts.Values[:kept]
		} else if numbers := column.I64Val; numbers != nil {
			kept = min(len(numbers.Values), p.rowsLeft)
			numbers.Values = numbers.Values[:kept]
		}
	}
	p.rowsLeft -= kept
	return reply, nil
}
