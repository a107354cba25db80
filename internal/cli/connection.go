package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"hashboard.dev/hashboard/internal/grafana"
)

const credentialsHelp = "Credentials come from GRAFANA_TOKEN, or from GRAFANA_USER and GRAFANA_PASSWORD.\n" +
	"GRAFANA_HEADERS adds headers for a proxy, one \"Name: value\" to a line."

// connection is how to reach a live Grafana. Its address never comes from the
// manifests, or a pull request could have the credentials sent anywhere.
type connection struct {
	url, caFile string
	org         int64
}

func (c *connection) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&c.url, "url", "", "Grafana's address (default $GRAFANA_URL)")
	command.Flags().Int64Var(&c.org, "org", 0, "the organisation's id (default the token's own, or 1 with a password)")
	command.Flags().StringVar(&c.caFile, "ca-file", "", "a PEM file with the authority that signed Grafana's certificate")
}

func (c connection) address() string {
	return strings.TrimRight(strings.TrimSpace(cmp.Or(c.url, os.Getenv("GRAFANA_URL"))), "/")
}

// parseHeaders quotes no line in an error, as any part of a mistyped one may be a secret.
func parseHeaders(text string) (map[string]string, error) {
	headers := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		name, value, _ := strings.Cut(line, ":")
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		switch {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || value == "":
			return nil, fmt.Errorf(`line %d of GRAFANA_HEADERS is no header; write one "Name: value" to a line`, i+1)
		case headers[name] != "":
			return nil, fmt.Errorf("line %d of GRAFANA_HEADERS repeats a header; keep one of the two", i+1)
		}
		headers[name] = value
	}
	return headers, nil
}

// open returns a client whose credentials Grafana has accepted.
func (c connection) open(ctx context.Context) (client *grafana.Client, err error) {
	env := func(name string) string { return strings.Trim(os.Getenv(name), "\uFEFF\r\n") }
	config := grafana.Config{
		URL: c.address(), OrgID: c.org, Timeout: time.Minute,
		Token: strings.TrimSpace(env("GRAFANA_TOKEN")), User: env("GRAFANA_USER"), Password: env("GRAFANA_PASSWORD"),
		Names: grafana.SettingNames{
			URL: "--url or GRAFANA_URL", Credentials: "GRAFANA_TOKEN", Org: "--org", Headers: "GRAFANA_HEADERS", CA: "a PEM file named by --ca-file",
		},
	}
	if config.Token == "" {
		config.Names.Credentials = "GRAFANA_USER and GRAFANA_PASSWORD"
	}
	if config.SecretHeaders, err = parseHeaders(env("GRAFANA_HEADERS")); err != nil {
		return nil, err
	}
	switch {
	case config.URL == "":
		return nil, errors.New("give Grafana's address with --url or GRAFANA_URL")
	case config.Token == "" && (config.User == "" || config.Password == ""):
		return nil, errors.New("set GRAFANA_TOKEN, or GRAFANA_USER and GRAFANA_PASSWORD")
	case c.org < 0:
		return nil, errors.New("--org must be above 0")
	case c.caFile != "":
		if config.CA, err = os.ReadFile(c.caFile); err != nil {
			return nil, err
		} else if !strings.Contains(string(config.CA), "-----BEGIN CERTIFICATE-----") {
			return nil, fmt.Errorf("%s holds no PEM certificate", c.caFile)
		}
	}
	if client, err = grafana.New(config, &grafana.LoginLimiter{}); err != nil {
		return nil, err
	}
	if err := client.SignIn(ctx); err != nil {
		client.Close()
		return nil, fmt.Errorf("signing in to Grafana: %w", err)
	}
	return client, nil
}
