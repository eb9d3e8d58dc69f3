// Package pgurl names a PostgreSQL URL without giving away its password.
package pgurl

import (
	"errors"
	"net/url"
	"strings"
)

// Is reports whether text begins as a PostgreSQL URL does.
func Is(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && (strings.EqualFold(scheme, "postgres") || strings.EqualFold(scheme, "postgresql"))
}

// Name returns the URL's user, host and database alone. If it cannot tell where
// the password ends, it returns a name with nothing of the URL, and an error
// that quotes none of it.
func Name(text string) (string, error) {
	u, err := url.Parse(text)
	// An @ after the host means that a password had a /, ? or # in it.
	_, rest, _ := strings.Cut(text, "://")
	if end := strings.IndexAny(rest, "/?#"); err != nil || end >= 0 && strings.Contains(rest[end:], "@") {
		return "postgres://...", errors.New("the URL is not of the form postgres://user:password@host:port/database; " +
			"in a name or a password, write @ : / ? # % and space as %40 %3A %2F %3F %23 %25 and %20")
	}
	name := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	if u.User != nil {
		name.User = url.User(u.User.Username())
	}
	return u.Scheme + "://" + strings.TrimPrefix(name.String()[len(u.Scheme)+1:], "//"), nil
}
