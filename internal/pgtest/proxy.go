package pgtest

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// Fault is what a [Proxy] does to the next commit.
type Fault struct {
	// Marker tells the commit from other traffic: a part of the save, such as its text.
	Marker string
	// Deliver says how much of the commit reaches the server.
	Deliver Delivery
	// Then runs when that much has been delivered, and the server has replied if it will.
	Then func()
	// Hang leaves both connections open and silent, as a vanished machine does.
	// Otherwise they are closed.
	Hang bool
}

// Delivery is how much of a commit reaches the server. Its reply is always lost.
type Delivery int

// These are the kinds of delivery.
const (
	Nothing Delivery = iota
	Half             // the bytes up to the marker
	All              // and the server commits
	Belated          // all, but only after Then has returned
)

// Proxy passes connections on to a server on loopback, and stages faults in them.
type Proxy struct {
	listener net.Listener
	target   string
	fault    atomic.Pointer[Fault]
	staging  sync.WaitGroup
	refusing atomic.Bool

	mu    sync.Mutex
	conns []net.Conn
}

// NewProxy starts a proxy for the server at a host and port.
func NewProxy(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, target: target}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p, nil
}

// Route returns a database's URL with the proxy in the place of its server.
func (p *Proxy) Route(url string) string {
	return strings.Replace(url, p.target, p.listener.Addr().String(), 1)
}

// Stage sets a fault, which happens once.
func (p *Proxy) Stage(f Fault) {
	p.staging.Add(1)
	p.fault.Store(&f)
}

// AwaitFault returns when the staged fault has run its course.
func (p *Proxy) AwaitFault() { p.staging.Wait() }

// Pending reports whether the staged fault has yet to happen.
func (p *Proxy) Pending() bool { return p.fault.Load() != nil }

// Refuse cuts every connection and turns new ones away, until it is called with false.
func (p *Proxy) Refuse(refusing bool) {
	p.refusing.Store(refusing)
	if !refusing {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.conns = nil
}

// Close cuts every connection and stops the proxy.
func (p *Proxy) Close() {
	p.listener.Close()
	p.Refuse(true)
}

func (p *Proxy) serve(client net.Conn) {
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		client.Close()
		return
	}
	p.mu.Lock()
	p.conns = append(p.conns, client, server)
	p.mu.Unlock()
	link := &link{client: client, server: server, replied: make(chan struct{})}
	if p.refusing.Load() {
		link.close()
		return
	}
	go link.passReplies()

	// A commit of a small save is one write by the client, and so one read here.
	buffer := make([]byte, 1<<16)
	for {
		n, err := client.Read(buffer)
		if err != nil {
			link.close()
			return
		}
		f := p.fault.Load()
		if f != nil && bytes.Contains(buffer[:n], []byte(f.Marker)) && p.fault.CompareAndSwap(f, nil) {
			link.stage(f, buffer[:n])
			p.staging.Done()
			return
		}
		_, _ = server.Write(buffer[:n]) // passReplies notices if the server has gone
	}
}

// link is one client's connection through the proxy.
type link struct {
	client, server net.Conn
	muted          atomic.Bool
	replied        chan struct{} // closed when a muted server has finished its reply
}

func (l *link) close() {
	l.client.Close()
	l.server.Close()
}

// passReplies reads the server's messages, each a type, a length and a body.
func (l *link) passReplies() {
	defer close(l.replied)
	const readyForQuery = 'Z'
	for {
		var message bytes.Buffer
		_, err := io.CopyN(&message, l.server, 5)
		if err == nil {
			_, err = io.CopyN(&message, l.server, int64(binary.BigEndian.Uint32(message.Bytes()[1:]))-4)
		}
		switch {
		case err != nil:
			l.client.Close()
			return
		case !l.muted.Load():
			_, _ = l.client.Write(message.Bytes()) // serve notices if the client has gone
		case message.Bytes()[0] == readyForQuery:
			return
		}
	}
}

func (l *link) stage(f *Fault, commit []byte) {
	l.muted.Store(true)
	deliver := func() {
		_, _ = l.server.Write(commit)
		<-l.replied
	}
	switch f.Deliver {
	case Half:
		_, _ = l.server.Write(commit[:bytes.Index(commit, []byte(f.Marker))])
	case All:
		deliver()
	case Belated:
		l.client.Close()
		defer l.close()
		defer deliver()
	}
	if f.Then != nil {
		f.Then()
	}
	if !f.Hang && f.Deliver != Belated {
		l.close()
	}
}
