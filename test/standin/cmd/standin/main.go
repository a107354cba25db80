// Command standin serves the Grafana stand-in. It prints its URL on the first line of its output
// and runs until it is interrupted or terminated.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"hashboard.dev/hashboard/test/standin"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:0", "address to listen on; the token is "+standin.Token)
	profile := flag.String("profile", string(standin.Grafana131), fmt.Sprintf("Grafana release to imitate, one of %v", standin.Profiles))
	latency := flag.Duration("latency", 0, "delay added to every request")
	flag.Parse()

	if err := run(*listen, standin.Options{Profile: standin.Profile(*profile), Latency: *latency}); err != nil {
		fmt.Fprintln(os.Stderr, "standin:", err)
		os.Exit(1)
	}
}

func run(address string, opts standin.Options) error {
	if !slices.Contains(standin.Profiles, opts.Profile) {
		return fmt.Errorf("unknown profile %q; choose one of %v", opts.Profile, standin.Profiles)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())

	server := &http.Server{Handler: standin.New(opts), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
