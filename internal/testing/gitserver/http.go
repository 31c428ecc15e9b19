//go:build unix

package gitserver

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Password is the one that HTTP accepts, from any user.
const Password = "open-sesame"

// Intercept has an HTTP server show each request to answer first. A status other
// than zero is then its whole reply. Nil ends that.
func (s *Server) Intercept(answer func(*http.Request) (status int)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = answer
}

func (s *Server) answer(r *http.Request) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.intercept == nil {
		return 0
	}
	return s.intercept(r)
}

// HTTP serves with git http-backend. Below /private/ it asks for a password.
func HTTP(t testing.TB) *Server {
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	s := listen(t)
	s.URL = fmt.Sprintf("http://%s/app.git", s.Addr())
	s.Config = []string{"remote.origin.proxy="}
	quiet := log.New(io.Discard, "", 0)
	backend := &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Logger: quiet, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(s.Dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"},
	}
	server := &http.Server{ErrorLog: quiet, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := s.answer(r); status != 0 {
			w.WriteHeader(status)
			return
		}
		if _, password, _ := r.BasicAuth(); password == Password {
			r.URL.Path = strings.TrimPrefix(r.URL.Path, "/private")
		}
		if strings.HasPrefix(r.URL.Path, "/private/") {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		// CGI needs the body's length, and a web server passes on no half of one.
		if body, err := io.ReadAll(r.Body); err == nil {
			r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
			backend.ServeHTTP(w, r)
		}
	})}
	go func() { _ = server.Serve(s) }() // it ends with the listener
	return s
}
