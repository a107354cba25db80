// Package pipes is an in-memory network for HTTP tests under synctest, whose clock can't advance during real I/O.
package pipes

import (
	"context"
	"net"
	"net/http"
	"testing"
)

// Network connects every address to the same handler.
type Network chan net.Conn

// Serve runs the handler until the test ends.
func Serve(t *testing.T, handler http.Handler) Network {
	network, server := make(Network), &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener(network)) }()
	t.Cleanup(func() { _ = server.Close() })
	return network
}

// DialContext connects to the handler.
func (n Network) DialContext(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	n <- far
	return near, nil
}

type listener Network

func (l listener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l listener) Close() error   { close(l); return nil }
func (l listener) Addr() net.Addr { return &net.UnixAddr{Name: "pipes"} }
