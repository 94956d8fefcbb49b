// Package spark runs statements over the HiveServer2 protocol. It knows nothing of what they mean.
//
// It takes the Thrift client and the SASL transport from gohive, but not its connection and cursor: those ignore
// contexts while they wait, do not check that a session opened, and skip TLS when given a dialler.
package spark

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive"
	"github.com/beltran/gohive/hiveserver"
)

// Auth is the server's hive.server2.authentication, in lower case.
type Auth string

// The modes that can be used.
const (
	None   Auth = "none"
	NoSASL Auth = "nosasl"
	LDAP   Auth = "ldap"
)

// Server says where to connect, and as whom.
type Server struct {
	Address        string
	Auth           Auth
	User, Password string
	// TLS is nil for a plain connection.
	TLS *tls.Config
	// Censor, if set, takes out of a statement, and of the server's answer to it, what an error must not repeat.
	Censor func(string) string
}

const (
	dialWait  = 10 * time.Second
	loginWait = time.Minute
	// replyWait bounds one exchange and not a statement, which is polled for as long as it takes.
	replyWait = 2 * time.Minute
	// partingWait is how long the server gets to hear of a cancellation before the connection is cut.
	partingWait  = 800 * time.Millisecond
	largestFrame = 100 << 20
)

// Session is one connection. It lasts until it is closed or its context ends, and runs one statement at a time.
type Session struct {
	server  Server
	conn    net.Conn
	client  *hiveserver.TCLIServiceClient
	handle  *hiveserver.TSessionHandle
	unwatch func() bool
	lost    error
}

// Open connects and logs in.
func Open(ctx context.Context, server Server) (*Session, error) {
	conn, err := dial(ctx, server)
	if err != nil {
		return nil, err
	}
	s := &Session{server: server, conn: conn}
	s.unwatch = context.AfterFunc(ctx, func() { time.AfterFunc(partingWait, func() { _ = conn.Close() }) })
	if err := s.logIn(); err != nil {
		s.unwatch()
		_ = conn.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, err
	}
	return s, nil
}

func dial(ctx context.Context, server Server) (net.Conn, error) {
	waiting, stop := context.WithTimeout(ctx, dialWait)
	defer stop()
	conn, err := new(net.Dialer).DialContext(waiting, "tcp", server.Address)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the warehouse at %s (%w); check that its Thrift server is up, and the host and port in --warehouse", server.Address, rootCause(err))
	}
	if server.TLS == nil {
		return conn, nil
	}
	secure := tls.Client(conn, server.TLS)
	if err = secure.HandshakeContext(waiting); err == nil {
		return secure, nil
	}
	_ = conn.Close()
	var untrusted *tls.CertificateVerificationError
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &untrusted):
		return nil, fmt.Errorf("the certificate of %s is not trusted (%w); name its authority with --tls-ca, and use a host name that it lists", server.Address, untrusted.Err)
	}
	return nil, fmt.Errorf("%s did not answer in TLS (%w); if the server has none, give --tls=false", server.Address, rootCause(err))
}

func (s *Session) logIn() error {
	_ = s.conn.SetDeadline(time.Now().Add(loginWait))
	var transport thrift.TTransport = thrift.NewStreamTransportRW(s.conn)
	if s.server.Auth != NoSASL {
		password := "unused" // PLAIN wants one even where nobody checks it
		if s.server.Auth == LDAP {
			password = s.server.Password
		}
		sasl, err := gohive.NewTSaslTransport(transport, "", "PLAIN", map[string]string{"username": s.server.User, "password": password}, largestFrame)
		if err == nil {
			err = sasl.Open()
		}
		if err != nil {
			return s.loginFailure(err)
		}
		transport = sasl
	}
	s.client = hiveserver.NewTCLIServiceClientFactory(transport, thrift.NewTBinaryProtocolFactoryConf(nil))
	reply, err := s.client.OpenSession(context.Background(), &hiveserver.TOpenSessionReq{
		ClientProtocol: hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V6,
		Username:       &s.server.User,
		// The server holds each poll for this long, five seconds by default, and a cancellation has to wait its turn.
		// Without the prefix set:hiveconf:, it stays out of Spark's settings, which other clients may share.
		Configuration: map[string]string{"hive.server2.long.polling.timeout": "200ms"},
	})
	if err != nil {
		return s.loginFailure(err)
	}
	if err := s.refusal(reply.GetStatus()); err != nil {
		return fmt.Errorf("%s opened no session: %w", s.server.Address, err)
	}
	s.handle = reply.GetSessionHandle()
	return nil
}

// Close ends the session on the server too, if it can still be reached.
func (s *Session) Close() {
	if s.unwatch(); s.lost == nil {
		_ = s.conn.SetDeadline(time.Now().Add(partingWait))
		_, _ = s.client.CloseSession(context.Background(), &hiveserver.TCloseSessionReq{SessionHandle: s.handle})
	}
	_ = s.conn.Close()
}
