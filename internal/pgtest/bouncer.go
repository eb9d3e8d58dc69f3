package pgtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Bouncer is a running PgBouncer, in transaction mode.
type Bouncer struct {
	// Addr is its host and port.
	Addr string
	cmd  *exec.Cmd
}

// StartBouncer starts PgBouncer in front of the server, with three server connections
// for each database, which it hands out in turn.
func (s *Server) StartBouncer() (*Bouncer, error) {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // where Debian has it, which is only on root's PATH
	}
	addr, err := freeAddr()
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(addr)
	_, serverPort, _ := net.SplitHostPort(s.Addr)
	config := fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`, serverPort, port)
	err = errors.Join(
		os.WriteFile(filepath.Join(s.dir, "pgbouncer.ini"), []byte(config), 0o644),
		os.WriteFile(filepath.Join(s.dir, "users.txt"), fmt.Appendf(nil, "\"game\" %q\n", Password), 0o644))
	if err != nil {
		return nil, err
	}

	b := &Bouncer{Addr: addr, cmd: exec.Command(program, "pgbouncer.ini")}
	if os.Geteuid() == 0 {
		b.cmd.Args = []string{program, "--user", "postgres", "pgbouncer.ini"}
	}
	b.cmd.Dir = s.dir
	if err := b.cmd.Start(); err != nil {
		return nil, fmt.Errorf("install PgBouncer: %w", err)
	}
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", addr); err == nil {
			return b, conn.Close()
		}
	}
	b.Stop()
	return nil, errors.New("PgBouncer did not start listening")
}

// Stop ends PgBouncer.
func (b *Bouncer) Stop() {
	_ = b.cmd.Process.Kill()
	_ = b.cmd.Wait() // which reports the kill
}
