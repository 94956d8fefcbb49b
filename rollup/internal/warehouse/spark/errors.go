package spark

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/beltran/gohive/hiveserver"

	"rolltop/rollup/internal/excerpt"
)

// Refusal is a statement that the server could not run. The session is still good.
type Refusal struct {
	// Class is Spark's name for the error, such as TABLE_OR_VIEW_NOT_FOUND, where it gives one.
	Class     string
	cause     string
	statement string
	stack     string
}

// Error is one line.
func (r *Refusal) Error() string { return "the warehouse says: " + r.cause }

// Detail returns the statement and all that the server said, which is mostly a Java stack.
func (r *Refusal) Detail() string { return strings.TrimSpace(r.statement + "\n\n" + r.stack) }

var (
	// wrapping matches what Java, Spark and Kyuubi put before a message, once for each exception that wraps it.
	wrapping = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\*?([a-z]\w*\.)+\w+:\s*|Error running query: |Error operating \w+: |\[[A-Z_.\d]+\] )+`)
	})
	errorClass = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([A-Z][A-Z_.\d]+)\]`) })
)

func (s *Session) newRefusal(said string) *Refusal {
	const longestCause, longestStack = 300, 16 << 10
	said = strings.TrimSpace(s.censored(said))
	wrappers := wrapping().FindString(said)
	line, _, _ := strings.Cut(said[len(wrappers):], "\n")
	r := &Refusal{cause: excerpt.Start(cmp.Or(line, "the statement failed"), longestCause), stack: excerpt.Start(said, longestStack)}
	if class := errorClass().FindStringSubmatch(wrappers); class != nil {
		r.Class = class[1]
	}
	return r
}

// censored also takes out the password.
func (s *Session) censored(text string) string {
	if s.server.Censor != nil {
		text = s.server.Censor(text)
	}
	if s.server.Password == "" {
		return text
	}
	return strings.ReplaceAll(text, s.server.Password, "***")
}

func (s *Session) refusal(status *hiveserver.TStatus) error {
	switch {
	case status == nil:
		return s.newRefusal("")
	case status.StatusCode == hiveserver.TStatusCode_SUCCESS_STATUS, status.StatusCode == hiveserver.TStatusCode_SUCCESS_WITH_INFO_STATUS:
		return nil
	}
	return s.newRefusal(status.GetErrorMessage() + "\n" + strings.Join(status.InfoMessages, "\n"))
}

func (s *Session) loginFailure(err error) error {
	// gohive gives SASL's status only as text. 3 is a refusal; anything else means that the two sides speak differently.
	if _, said, refused := strings.Cut(s.censored(err.Error()), "negotiation status: 3 "); refused {
		fix := "if it wants a password, give --auth ldap"
		if s.server.Auth == LDAP {
			fix = "check the user in --warehouse, and the password"
		}
		return fmt.Errorf("%s refused the login of %s %s; %s", s.server.Address, s.server.User, said, fix)
	}
	tls := "does not use TLS, or else give --tls"
	if s.server.TLS != nil {
		tls = "is a Thrift server in binary mode"
	}
	return fmt.Errorf("%s did not answer a login with --auth %s; check that this is its mode (none, nosasl or ldap), and that it %s", s.server.Address, s.server.Auth, tls)
}

// rootCause leaves out the addresses and operations that network errors repeat.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
