//go:build spark

package enginetest

import (
	"bytes"
	"encoding/asn1"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"rolltop/rollup"
)

func (s *shop) logsIn(change func(*rollup.Warehouse)) error {
	return errorOf(s.Configure(s.Context(), func(to *rollup.Settings) { change(to.Warehouse) }))
}

func TestLogins(t *testing.T) {
	s, _ := newWarehouse(t)
	s.add(day(1), visits("mug:ann mug:bo"))
	s.fails(s.logsIn(func(w *rollup.Warehouse) { w.Auth = "nosasl" }), "did not answer a login with --auth nosasl")
	s.fails(s.logsIn(func(w *rollup.Warehouse) { w.TLS = true }), "did not answer in TLS")

	t.Run("nosasl", func(t *testing.T) {
		s := &shop{t, s.Pipeline, s.store, nil, s.log}
		server.serve(t, mode{master: "local[1]", conf: []string{"authentication=NOSASL"}})
		s.fails(errorOf(s.Do(t.Context(), rollup.Job{Op: rollup.OpRun}, nil)), "did not answer a login with --auth none")
		s.succeeds(s.logsIn(func(w *rollup.Warehouse) { w.Auth = "nosasl" }))
		s.runs("rollup 1 merge 1")
		s.isRight()
	})
	t.Run("ldap over TLS", func(t *testing.T) { ldapOverTLS(&shop{t, s.Pipeline, s.store, nil, s.log}) })
}

func ldapOverTLS(s *shop) {
	const password, wrong = "c0rrect h'orse", "wr0ng-battery"
	keystore, authority := newCertificate(s)
	server.serve(s.T, mode{master: "local[1]", conf: []string{
		"authentication=LDAP", "authentication.ldap.url=ldap://" + newDirectory(s.T, "uid=etl,dc=shop", password), "authentication.ldap.baseDN=dc=shop",
		"use.SSL=true", "keystore.path=" + keystore, "keystore.password=keystore",
	}})
	secure := func(w *rollup.Warehouse) { w.Auth, w.CAFile = "ldap", authority }
	s.Setenv("ROLLTOP_WAREHOUSE_PASSWORD", "")
	s.fails(s.logsIn(secure), "needs a password")
	s.Setenv("ROLLTOP_WAREHOUSE_PASSWORD", wrong)
	s.fails(s.logsIn(func(w *rollup.Warehouse) { w.Auth, w.Plaintext = "ldap", true }), "give --tls")
	s.fails(s.logsIn(func(w *rollup.Warehouse) { w.Auth, w.TLS = "ldap", true }), "is not trusted", "--tls-ca")
	s.fails(s.logsIn(func(w *rollup.Warehouse) { w.Auth, w.CAFile = "none", authority }), "refused the login", "--auth ldap")
	s.fails(s.logsIn(secure), "refused the login of etl")
	s.Setenv("ROLLTOP_WAREHOUSE_PASSWORD", password)
	s.succeeds(s.logsIn(secure))

	s.Setenv("ROLLTOP_WAREHOUSE_PASSWORD", wrong)
	file := filepath.Join(s.TempDir(), "secret")
	s.succeeds(os.WriteFile(file, []byte(password+"\n"), 0o600))
	s.succeeds(s.logsIn(func(w *rollup.Warehouse) { w.PasswordFile = file }))
	s.ranksRightly(rollup.TopQuery{From: rollup.Raw})

	kept := append(must(os.ReadFile(s.store.Path())), must(json.Marshal(must(s.Runs(s.Context(), 0))))...)
	if bytes.Contains(kept, []byte("c0rrect")) || bytes.Contains(kept, []byte(wrong)) {
		s.Error("a password is in the store or the run log")
	}
}

func newCertificate(s *shop) (keystore, pem string) {
	keystore, pem = filepath.Join(s.TempDir(), "server.jks"), filepath.Join(s.TempDir(), "server.pem")
	for _, args := range [][]string{
		{"-genkeypair", "-keyalg", "RSA", "-dname", "CN=warehouse", "-ext", "SAN=ip:127.0.0.1", "-storetype", "JKS", "-keypass", "keystore"},
		{"-exportcert", "-rfc", "-file", pem},
	} {
		if said, err := exec.Command("keytool", append(args, "-alias", "server", "-keystore", keystore, "-storepass", "keystore")...).CombinedOutput(); err != nil {
			s.Fatalf("keytool: %v: %s", err, said)
		}
	}
	return keystore, pem
}

// newDirectory answers simple binds, which is all of LDAP that Spark uses to check a password.
func newDirectory(t *testing.T, name, password string) (address string) {
	type bind struct {
		Version  int
		Name     []byte
		Password []byte `asn1:"tag:0"`
	}
	type verdict struct {
		Code            asn1.Enumerated
		Matched, Reason []byte
	}
	answer := func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		for message := make([]byte, 1024); ; {
			var request struct {
				ID   int
				Bind bind `asn1:"application,tag:0"`
			}
			n, _ := conn.Read(message)
			if _, err := asn1.Unmarshal(message[:n], &request); err != nil {
				return
			}
			const invalidCredentials = 49
			reply := struct {
				ID      int
				Verdict verdict `asn1:"application,tag:1"`
			}{request.ID, verdict{Code: invalidCredentials}}
			if string(request.Bind.Name) == name && string(request.Bind.Password) == password {
				reply.Verdict.Code = 0
			}
			_, _ = conn.Write(must(asn1.Marshal(reply)))
		}
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go answer(conn)
		}
	}()
	return listener.Addr().String()
}
