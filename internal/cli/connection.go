package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/grafana"
)

const credentialsHelp = "Credentials come from GRAFANA_TOKEN, or from GRAFANA_USER and GRAFANA_PASSWORD."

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

// open returns a client whose credentials Grafana has accepted.
func (c connection) open(ctx context.Context) (client *grafana.Client, err error) {
	env := func(name string) string { return strings.Trim(os.Getenv(name), "\uFEFF\r\n") }
	config := grafana.Config{
		URL: c.address(), OrgID: c.org, Timeout: time.Minute,
		Token: strings.TrimSpace(env("GRAFANA_TOKEN")), User: env("GRAFANA_USER"), Password: env("GRAFANA_PASSWORD"),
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
	if client, err = grafana.New(config, &grafana.Logins{}); err != nil {
		return nil, err
	}
	if err := client.SignIn(ctx); err != nil {
		client.Close()
		return nil, fmt.Errorf("signing in to Grafana: %w", err)
	}
	return client, nil
}
