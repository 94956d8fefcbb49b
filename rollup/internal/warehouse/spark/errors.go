package spark

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/beltran/gohive/hiveserver"

	"rolltop/rollup/internal/warehouse"
	"rolltop/rollup/text"
)

// refusal is a statement that the server could not run. The session is still good.
type refusal struct {
	// class is Spark's name for the error, such as TABLE_OR_VIEW_NOT_FOUND, where it gives one.
	class, cause, statement, stack string
}

// Error is one line.
func (r *refusal) Error() string { return "the warehouse says: " + r.cause }

// Detail returns the statement and all that the server said, which is mostly a Java stack.
func (r *refusal) Detail() string { return strings.TrimSpace(r.statement + "\n\n" + r.stack) }

func (r *refusal) Is(kind error) bool {
	absent := hasClass(r, "TABLE_OR_VIEW_NOT_FOUND") || hasClass(r, "SCHEMA_NOT_FOUND")
	return kind == warehouse.ErrNoTable && absent ||
		kind == warehouse.ErrNoPartitions && hasClass(r, "INVALID_PARTITION_OPERATION")
}

// refused reports whether the server turned a statement down, and so is still there.
func refused(err error) bool { return errors.As(err, new(*refusal)) }

// hasClass reports whether the server refused with one of Spark's error classes, or with a subclass of it.
func hasClass(err error, class string) bool {
	r, is := errors.AsType[*refusal](err)
	return is && strings.HasPrefix(r.class+".", class+".")
}

var (
	// wrapping matches what Java, Spark and Kyuubi put before a message, once for each exception that wraps it.
	wrapping = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`^(\*?([a-z]\w*\.)+\w+:\s*|Error running query: |Error operating \w+: |\[[A-Z_.\d]+\] )+`)
	})
	errorClass = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([A-Z][A-Z_.\d]+)\]`) })
)

// newRefusal finds the class in the text, as neither Spark nor Kyuubi has a field for it.
func (s *session) newRefusal(said string) *refusal {
	const longestCause, longestStack = 300, 16 << 10
	said = strings.TrimSpace(s.login.Censor(said))
	wrappers := wrapping().FindString(said)
	line, _, _ := strings.Cut(said[len(wrappers):], "\n")
	line = cmp.Or(line, "the statement failed")
	r := &refusal{cause: text.Shorten(line, longestCause), stack: text.Shorten(said, longestStack)}
	if class := errorClass().FindStringSubmatch(wrappers); class != nil {
		r.class = class[1]
	}
	return r
}

func (s *session) check(status *hiveserver.TStatus) error {
	if status == nil {
		return s.newRefusal("")
	}
	switch status.StatusCode {
	case hiveserver.TStatusCode_SUCCESS_STATUS, hiveserver.TStatusCode_SUCCESS_WITH_INFO_STATUS:
		return nil
	}
	return s.newRefusal(status.GetErrorMessage() + "\n" + strings.Join(status.InfoMessages, "\n"))
}

func (s *session) loginFailure(err error) error {
	// gohive gives SASL's status only as text. 3 is a refusal, and any other means that the two sides' modes differ.
	if _, said, refused := strings.Cut(s.login.Censor(err.Error()), "negotiation status: 3 "); refused {
		fix := "if it wants a password, give --auth ldap"
		if s.login.Password != "" {
			fix = "check the user in --warehouse, and the password"
		}
		return fmt.Errorf("%s refused the login of %s %s; %s", s.login.Address, s.login.User, said, fix)
	}
	tls := "does not use TLS, or else give --tls"
	if s.login.TLS != nil {
		tls = "is a Thrift server in binary mode"
	}
	return fmt.Errorf("%s did not answer a login with --auth %s; check that this is its mode (none, nosasl or ldap), "+
		"and that it %s", s.login.Address, s.login.Auth, tls)
}

// rootCause leaves out the addresses and operations that network errors repeat.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
