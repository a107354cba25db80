package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

var errNotFound = errors.New("not found in Grafana")

// grafana reads Grafana's API. It shares no code with the operator, so it checks the operator independently.
type grafana struct {
	url                   string
	token, user, password string
	standIn               bool
}

// grafanaFromEnv returns the zero value if GRAFANA_URL isn't set.
func grafanaFromEnv(getenv func(string) string) (grafana, error) {
	g := grafana{
		url:      strings.TrimRight(getenv("GRAFANA_URL"), "/"),
		token:    strings.TrimSpace(getenv("GRAFANA_TOKEN")),
		user:     getenv("GRAFANA_USER"),
		password: getenv("GRAFANA_PASSWORD"),
	}
	if g.url == "" {
		return grafana{}, nil
	}
	if u, err := url.Parse(g.url); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil {
		return grafana{}, errors.New("GRAFANA_URL must look like https://host[/path], with no credentials in it")
	}
	if g.token == "" && (g.user == "" || g.password == "") {
		return grafana{}, errors.New("GRAFANA_URL needs GRAFANA_TOKEN, or GRAFANA_USER and GRAFANA_PASSWORD")
	}
	return g, nil
}

func (g grafana) dashboard(ctx context.Context) (storedDashboard, error) {
	var reply struct {
		Dashboard json.RawMessage `json:"dashboard"`
		Meta      struct {
			FolderTitle string `json:"folderTitle"`
		} `json:"meta"`
	}
	if err := g.get(ctx, "/api/dashboards/uid/"+dashboardUID, &reply); err != nil {
		return storedDashboard{}, err
	}
	return parseStored(reply.Dashboard, reply.Meta.FolderTitle)
}

func (g grafana) versionMessage(ctx context.Context, version int64) (string, error) {
	var reply struct {
		Message string `json:"message"`
	}
	err := g.get(ctx, fmt.Sprintf("/api/dashboards/uid/%s/versions/%d", dashboardUID, version), &reply)
	return reply.Message, err
}

var httpClient = &http.Client{
	Timeout: 10 * time.Second,
	// A redirect means a wrong URL or a login page, and neither should get the credentials.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (g grafana) get(ctx context.Context, path string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.url+path, nil)
	if err != nil {
		return err
	}
	if g.token != "" {
		request.Header.Set("Authorization", "Bearer "+g.token)
	} else {
		request.SetBasicAuth(g.user, g.password)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	switch response.StatusCode {
	case http.StatusOK:
		if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
			return fmt.Errorf("GET %s: %w", request.URL, err)
		}
		return nil
	case http.StatusNotFound:
		return fmt.Errorf("GET %s: %w", request.URL, errNotFound)
	default:
		return fmt.Errorf("GET %s: %s", request.URL, response.Status)
	}
}
