//go:build unix

package main

import (
	"bufio"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// server is git daemon behind a network of a chosen delay. It counts requests.
type server struct {
	url, dir        string
	listener        net.Listener
	running         sync.WaitGroup
	pushes, fetches atomic.Int64
	roundTrip       atomic.Int64
}

func serve(dir string) *server {
	gitIn(dir, "init", "-q", "--bare", "-b", "main", "app.git").run()
	s := &server{dir: dir, listener: must(net.Listen("tcp", "127.0.0.1:0"))}
	s.url = "git://" + s.listener.Addr().String() + "/app.git"
	s.running.Go(func() {
		for {
			conn, err := s.listener.Accept()
			if err != nil {
				return
			}
			s.running.Go(func() { s.answer(conn) })
		}
	})
	return s
}

func (s *server) slowTo(roundTrip time.Duration) { s.roundTrip.Store(int64(roundTrip)) }

func (s *server) close() {
	s.listener.Close()
	s.running.Wait()
}

// answer leaves failures to the client, which reports them.
func (s *server) answer(conn net.Conn) {
	defer conn.Close()
	roundTrip := time.Duration(s.roundTrip.Load())
	time.Sleep(roundTrip) // the handshake of TCP
	request := bufio.NewReader(conn)
	if head, _ := request.Peek(len("0000git-receive")); len(head) > 4 && string(head[4:]) == "git-receive" {
		s.pushes.Add(1)
	} else {
		s.fetches.Add(1)
	}
	daemon := gitIn(s.dir, "daemon", "--inetd", "--export-all", "--enable=receive-pack", "--log-destination=none",
		"--base-path="+s.dir).prepare()
	in, _ := daemon.StdinPipe() // neither fails before Start
	out, _ := daemon.StdoutPipe()
	if daemon.Start() != nil {
		return
	}
	go func() {
		defer in.Close()
		relay(in, request, roundTrip/2)
	}()
	relay(conn, out, roundTrip/2)
	_ = daemon.Wait()
}

// relay delivers each piece that it reads after a delay, and does not hold up
// the next piece meanwhile.
func relay(to io.Writer, from io.Reader, delay time.Duration) {
	type piece struct {
		data []byte
		due  time.Time
	}
	line := make(chan piece, 1024)
	go func() {
		defer close(line)
		for {
			data := make([]byte, 32<<10)
			n, err := from.Read(data)
			line <- piece{data[:n], time.Now().Add(delay)}
			if err != nil {
				return
			}
		}
	}()
	for p := range line {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data)
	}
}
