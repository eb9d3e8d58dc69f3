// Package pgtest runs a PostgreSQL server of its own on loopback, for tests and
// benchmarks, with PgBouncer or a proxy that stages faults in front of it. It needs
// their programs installed.
package pgtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// Password is that of the server's one user.
const Password = "hunter2-secret"

// Server is a running server.
type Server struct {
	// Addr is its host and port.
	Addr      string
	bin, dir  string
	databases atomic.Int64
}

// Start makes a cluster in a folder under parent, or under the temporary folder
// if that is "", and starts it with PostgreSQL's default settings.
func Start(parent string) (*Server, error) {
	bin, err := exec.Command("pg_config", "--bindir").Output()
	if err != nil {
		return nil, fmt.Errorf("install PostgreSQL, with pg_config on the PATH: %w", err)
	}
	addr, err := freeAddr()
	if err != nil {
		return nil, err
	}
	s := &Server{Addr: addr, bin: strings.TrimSpace(string(bin))}
	if s.dir, err = os.MkdirTemp(parent, "postgres"); err != nil {
		return nil, err
	}
	if err := s.create(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

// freeAddr returns an address on loopback on which nothing listens.
func freeAddr() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (s *Server) create() error {
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := exec.Command("chown", "-R", "postgres", s.dir).Run(); err != nil {
			return err
		}
	}
	err := s.run("initdb", "-D", "data", "-U", "game", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(s.Addr)
	return s.control("start", "-o", "-h 127.0.0.1 -k '' -p "+port)
}

// run runs one of the server's programs, which refuse to be root.
func (s *Server) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	if os.Geteuid() == 0 {
		cmd = exec.Command("runuser", append([]string{"-u", "postgres", "--"}, cmd.Args...)...)
	}
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func (s *Server) control(args ...string) error {
	return s.run("pg_ctl", append(args, "-D", filepath.Join(s.dir, "data"), "-l", "log", "-t", "300")...)
}

// NewDatabase makes an empty database and returns its URL.
func (s *Server) NewDatabase() (string, error) {
	base, name := "postgres://game:"+Password+"@"+s.Addr+"/", fmt.Sprint("saves", s.databases.Add(1))
	return base + name + "?sslmode=disable", s.run("createdb", "--maintenance-db", base+"postgres", name)
}

// RunSQL runs a script, such as the output of pg_dump, in the database at url.
func (s *Server) RunSQL(url, script string) error {
	cmd := exec.Command(filepath.Join(s.bin, "psql"), "--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", url)
	cmd.Stdin = strings.NewReader(script)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("psql: %w\n%s", err, out)
	}
	return nil
}

// Log returns all that the server has logged.
func (s *Server) Log() (string, error) {
	log, err := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(log), err
}

// Crash ends the server with no checkpoint and no word to its clients, and
// returns once it has started again and recovered.
func (s *Server) Crash() error { return s.control("restart", "-m", "immediate") }

// Stop ends the server and removes its files.
func (s *Server) Stop() error {
	return errors.Join(s.control("stop", "-m", "immediate"), os.RemoveAll(s.dir))
}
