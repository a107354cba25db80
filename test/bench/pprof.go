package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// startProfiled starts the operator and, if asked, a CPU profile that lasts until save is called.
func (env *environment) startProfiled(ctx context.Context) (save func() error, err error) {
	if env.opts.profileDir == "" || env.who.isPeer() {
		return func() error { return nil }, env.start()
	}
	if err := os.MkdirAll(env.opts.profileDir, 0o755); err != nil {
		return nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := free.Addr().String()
	free.Close()
	if err := env.start("--pprof-bind-address=" + address); err != nil {
		return nil, err
	}

	cpu, err := env.askForProfile(ctx, address, fmt.Sprintf("profile?seconds=%.0f", env.opts.timeout.Seconds()))
	if err != nil {
		return nil, err
	}
	prefix := filepath.Join(env.opts.profileDir, fmt.Sprintf("%s-%d-", env.load.scenario, env.load.dashboards))
	return func() error {
		if err := saveProfile(cpu, prefix+"cpu.pprof"); err != nil {
			return err
		}
		heap, err := env.askForProfile(ctx, address, "heap?gc=1")
		if err != nil {
			return err
		}
		return saveProfile(heap, prefix+"heap.pprof")
	}, nil
}

// askForProfile sends the request as soon as the operator listens.
func (env *environment) askForProfile(ctx context.Context, address, profile string) (*net.TCPConn, error) {
	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			_, err = fmt.Fprintf(conn, "GET /debug/pprof/%s HTTP/1.1\r\nHost: %s\r\n\r\n", profile, address)
			return conn.(*net.TCPConn), err
		}
		if err := env.pause(ctx, 5*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// saveProfile closes our half of the connection, which makes a CPU profile end early and still be sent.
// An http.Client can't do that, and the length of a cold sync isn't known beforehand.
func saveProfile(conn *net.TCPConn, path string) error {
	defer conn.Close()
	if err := conn.CloseWrite(); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	profile, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("fetch %s: %s: %s", path, response.Status, profile)
	}
	return os.WriteFile(path, profile, 0o644)
}
