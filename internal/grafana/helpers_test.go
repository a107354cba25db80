package grafana

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/test/pipes"
	"hashboard.dev/hashboard/test/standin"
)

func connect(t *testing.T, config Config) *Client {
	t.Helper()
	client, err := New(config, &LoginLimiter{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(client.Close)
	return client
}

func start(t *testing.T, options standin.Options) *standin.Server {
	server := standin.Start(options)
	t.Cleanup(server.Close)
	return server
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answering(code int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(code)
		_, _ = w.Write([]byte(body))
	}
}

func haveReason(reason string) types.GomegaMatcher { return WithTransform(fault.Reason, Equal(reason)) }

func errorOf[T any](_ T, err error) error { return err }

// callEverything returns the error of each method that talks to Grafana.
func callEverything(ctx context.Context, c *Client, uid string) map[string]error {
	_, _, saveErr := c.SaveDashboard(ctx, "", "", json.RawMessage(`{"title":"Shop"}`))
	return map[string]error{
		"SaveDashboard":        saveErr,
		"SignIn":               c.SignIn(ctx),
		"Health":               errorOf(c.Health(ctx)),
		"Version":              errorOf(c.Version(ctx)),
		"Dashboard":            errorOf(c.Dashboard(ctx, uid)),
		"History":              errorOf(c.History(ctx, uid)),
		"DashboardAt":          func() error { _, _, err := c.DashboardAt(ctx, uid, 1); return err }(),
		"DeleteDashboard":      c.DeleteDashboard(ctx, uid),
		"SearchDashboards":     errorOf(c.SearchDashboards(ctx, uid)),
		"SearchFolders":        errorOf(c.SearchFolders(ctx)),
		"CreateFolder":         errorOf(c.CreateFolder(ctx, uid, "Team", "")),
		"Folder":               errorOf(c.Folder(ctx, uid)),
		"Subfolders":           errorOf(c.Subfolders(ctx, uid)),
		"RenameFolder":         errorOf(c.RenameFolder(ctx, uid, "Team")),
		"MoveFolder":           c.MoveFolder(ctx, uid, ""),
		"FolderCounts":         errorOf(c.FolderCounts(ctx, uid)),
		"FolderPermissions":    errorOf(c.FolderPermissions(ctx, uid)),
		"SetFolderPermissions": c.SetFolderPermissions(ctx, uid, nil),
		"DeleteFolder":         c.DeleteFolder(ctx, uid),
		"Annotate":             errorOf(c.CreateAnnotation(ctx, "text", []string{"tag"})),
		"Annotations":          errorOf(c.Annotations(ctx, "tag")),
		"DeleteAnnotation":     c.DeleteAnnotation(ctx, 1),
	}
}

// pipeNetwork is for tests on synctest's clock.
type pipeNetwork struct{ pipes.Network }

func servePipes(t *testing.T, handler http.Handler) pipeNetwork {
	return pipeNetwork{pipes.Serve(t, handler)}
}

func (p pipeNetwork) connect(t *testing.T, config Config, logins *LoginLimiter) *Client {
	config.Dialer = p.Network
	client, err := New(config, logins)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(client.Close)
	return client
}
