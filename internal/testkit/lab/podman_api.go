package lab

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path"
	"path/filepath"
	"sync"
	"testing"
)

// Serve starts podman's Docker-compatible API and returns the value for DOCKER_HOST.
func (p *Podman) Serve(tb testing.TB) string {
	tb.Helper()
	engine, front := filepath.Join(p.dir, "engine.sock"), filepath.Join(p.dir, "api.sock")
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", engine)
	}
	StartProcess(tb, p.Env, "podman", "system", "service", "--time", "0", "unix://"+engine).Await(tb, func(ctx context.Context) error {
		connection, err := dial(ctx, "", "")
		if err != nil {
			return err
		}
		return connection.Close()
	})

	listener, err := new(net.ListenConfig).Listen(tb.Context(), "unix", front)
	Check(tb, err)
	server := &http.Server{Handler: rememberInfo(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "podman" },
		Transport: &http.Transport{DialContext: dial},
	})}
	go func() { _ = server.Serve(listener) }() // it ends with an error when closed
	tb.Cleanup(func() { Check(tb, server.Close()) })
	return "unix://" + front
}

// rememberInfo asks the engine for its description only once. act asks before
// every expression, and podman searches the package database each time, which
// makes a job several times slower.
func rememberInfo(engine http.Handler) http.Handler {
	var once sync.Once
	info := httptest.NewRecorder()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Base(r.URL.Path) != "info" {
			engine.ServeHTTP(w, r)
			return
		}
		once.Do(func() { engine.ServeHTTP(info, r) })
		w.WriteHeader(info.Code)
		_, _ = w.Write(info.Body.Bytes()) // act reports a short answer
	})
}
