//go:build unix

// Package gitserver serves a bare repository on the loopback interface with
// git's real servers, and breaks their connections on demand. Only tests import it.
package gitserver

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"teamctl/internal/testing/gittest"
)

// Server is one repository behind one port.
type Server struct {
	URL string
	Dir string // the bare repository
	// Config holds the settings that a client needs, as name=value.
	Config []string

	net.Listener
	mu        sync.Mutex
	down      bool
	accepted  int
	intercept func(*http.Request) int
	conns     []net.Conn
	processes map[*os.Process]bool
	running   sync.WaitGroup
}

// Kinds starts each kind of server, by name.
var Kinds = map[string]func(testing.TB) *Server{"daemon": Daemon, "http": HTTP, "ssh": SSH}

func listen(t testing.TB) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Dir: filepath.Join(t.TempDir(), "app.git"), Listener: listener, processes: map[*os.Process]bool{}}
	gittest.Run(t, filepath.Dir(s.Dir), "init", "-q", "--bare", "-b", "main", s.Dir)
	gittest.Run(t, s.Dir, "config", "receive.autogc", "false")
	gittest.Run(t, s.Dir, "config", "receive.fsckObjects", "true")
	t.Cleanup(func() {
		listener.Close()
		s.Stop()
	})
	return s
}

// Daemon serves with git daemon.
func Daemon(t testing.TB) *Server {
	s := listen(t)
	s.URL = fmt.Sprintf("git://%s/app.git", s.Addr())
	go s.serve("git", "daemon", "--inetd", "--export-all", "--enable=receive-pack", "--log-destination=none",
		"--base-path="+filepath.Dir(s.Dir))
	return s
}

// Accept returns the next connection that arrives while the server is up.
func (s *Server) Accept() (net.Conn, error) {
	for {
		conn, err := s.Listener.Accept()
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		down := s.down
		if !down {
			s.accepted, s.conns = s.accepted+1, append(s.conns, conn)
		}
		s.mu.Unlock()
		if !down {
			return conn, nil
		}
		conn.Close()
	}
}

// serve runs a program on each connection, as inetd does.
func (s *Server) serve(program string, args ...string) {
	for {
		conn, err := s.Accept()
		if err != nil {
			return
		}
		socket, err := conn.(*net.TCPConn).File()
		cmd := exec.Command(program, args...)
		cmd.Stdin, cmd.Stdout, cmd.SysProcAttr = socket, socket, &syscall.SysProcAttr{Setpgid: true}
		s.mu.Lock()
		if err != nil || s.down || cmd.Start() != nil {
			conn.Close()
		} else {
			s.processes[cmd.Process] = true
			s.running.Go(func() {
				_ = cmd.Wait() // it may be killed
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.processes, cmd.Process)
				conn.Close()
			})
		}
		s.mu.Unlock()
		socket.Close()
	}
}

// Connections counts the connections served so far.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accepted
}

// Cut breaks every open connection. The server's processes live on.
func (s *Server) Cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		// Closing this end alone would leave the program's copy open.
		_ = conn.(*net.TCPConn).CloseRead()
		_ = conn.(*net.TCPConn).CloseWrite()
	}
	s.conns = nil
}

// Stop kills the server's processes and refuses connections until Start.
func (s *Server) Stop() {
	s.mu.Lock()
	s.down = true
	for process := range s.processes {
		_ = syscall.Kill(-process.Pid, syscall.SIGKILL)
	}
	s.mu.Unlock()
	s.Cut()
	s.running.Wait()
}

// Start ends a Stop. Like an administrator after a crash, it removes the locks
// that killed processes have left. Only git daemon's children die with it.
func (s *Server) Start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down && strings.HasPrefix(s.URL, "git:") {
		_ = filepath.WalkDir(s.Dir, func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, ".lock") {
				os.Remove(path)
			}
			return nil
		})
	}
	s.down = false
}

// Connect makes the server the remote "origin" of the repository in dir.
func (s *Server) Connect(t testing.TB, dir string) {
	t.Helper()
	gittest.Run(t, dir, "remote", "add", "origin", s.URL)
	for _, setting := range s.Config {
		name, value, _ := strings.Cut(setting, "=")
		gittest.Run(t, dir, "config", name, value)
	}
}
