package standin

import (
	"cmp"
	"net/http"
	"strconv"
)

// commit is reported as the build's commit, to show that this is not a real Grafana.
const commit = "stand-in"

func (s *Server) health() reply {
	body := struct {
		Database string `json:"database"`
		Version  string `json:"version,omitempty"`
		Commit   string `json:"commit,omitempty"`
	}{Database: "ok"}
	if !s.opts.HideVersion {
		body.Version, body.Commit = s.version, commit
	}
	if s.databaseDown {
		body.Database = "failing"
		return reply{code: http.StatusServiceUnavailable, value: body}
	}
	return reply{code: http.StatusOK, value: body}
}

type buildInfo struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
	Edition string `json:"edition"`
}

type frontendSettings struct {
	AppSubURL          string          `json:"appSubUrl"`
	BuildInfo          buildInfo       `json:"buildInfo"`
	FeatureToggles     map[string]bool `json:"featureToggles"`
	MinRefreshInterval string          `json:"minRefreshInterval"`
	Namespace          string          `json:"namespace,omitempty"`
}

func (st *store) getSettings(*call) (any, error) {
	settings := frontendSettings{
		AppSubURL:          st.subPath,
		BuildInfo:          buildInfo{Version: st.version, Commit: commit, Edition: "Open Source"},
		FeatureToggles:     map[string]bool{},
		MinRefreshInterval: minRefresh.String(),
	}
	// The toggle is gone from releases where nesting cannot be turned off.
	if st.nestedFolders && !st.apis {
		settings.FeatureToggles["nestedFolders"] = true
	}
	if st.apis {
		settings.Namespace = st.namespace()
	}
	return settings, nil
}

// pingLogin is reached only with good credentials.
func (*store) pingLogin(*call) (any, error) { return messageBody{Message: "Logged in"}, nil }

func (st *store) getOrg(*call) (any, error) {
	org := struct {
		ID   int64  `json:"id"`
		Name string `json:"name"`
	}{ID: st.org, Name: "Main Org."}
	if st.org != 1 {
		org.Name = "Org " + strconv.FormatInt(st.org, 10)
	}
	return org, nil
}

func (st *store) namespace() string {
	if st.org == 1 {
		return cmp.Or(st.opts.Stack, "default")
	}
	return "org-" + strconv.FormatInt(st.org, 10)
}
