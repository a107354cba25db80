package standin

import (
	"fmt"
	"time"
)

// Profile selects the Grafana release line whose behaviour is imitated.
type Profile string

const (
	// Grafana11 stores in SQL, keeps titles unique per folder and has no /apis.
	Grafana11 Profile = "11.2"
	// Grafana12 stores in SQL, allows duplicate titles and serves /apis from the same tables.
	Grafana12 Profile = "12.3"
	// Grafana13 uses unified storage: the version is a generation and search is an index.
	Grafana13 Profile = "13.0"
	// Grafana131 is Grafana13 with the save route forwarded to /apis, which changes its errors.
	Grafana131 Profile = "13.1"
)

// These profiles differ from the above only in how they serve dashboards, so only tests of that use them.
const (
	// Grafana115 has the /apis of 11.5, whose versions all hold classic JSON. Its other routes are those of Grafana12.
	Grafana115 Profile = "11.5"
	// Grafana120 is Grafana12 before v2beta1. Its history routes fail on a version that was saved as v2.
	Grafana120 Profile = "12.0"
	// GrafanaCloud is Grafana131 with the standalone dashboard server, whose minimum refresh is 10s whatever the settings say.
	GrafanaCloud Profile = "cloud"
)

// Grafana14 is Grafana131 with alerting only under /apis: the provisioning routes answer 404. Grafana 14 is
// unreleased, so this profile is an assumption, made from its announced removals and the /apis of Grafana 13.
const Grafana14 Profile = "14.0"

// Profiles lists the profiles that most tests run on, oldest first.
var Profiles = []Profile{Grafana11, Grafana12, Grafana13, Grafana131}

// traits names the ways in which releases differ, so that handlers never compare versions.
type traits struct {
	version string
	// nestedFolders is off only in Grafana 10.
	nestedFolders bool
	// apis means that /apis is served and that the dashboard and folder routes are built on it.
	apis bool
	// unified means that unified storage has replaced the SQL tables.
	unified bool
	// forwardsSaves means that POST /api/dashboards/db skips the dashboard service.
	forwardsSaves bool
	// alphaAPIs means that /apis has only alpha versions, which convert nothing and don't say which one is stored.
	alphaAPIs bool
	// earlyV2 means that v2alpha1 is the only v2, and that the classic history routes can't read it.
	earlyV2 bool
	// sqlite means that the database accepts text that is longer than its column. MySQL and Postgres refuse it.
	sqlite bool
	// ownMinRefresh, if set, replaces min_refresh_interval for /apis.
	ownMinRefresh time.Duration
	alertingTraits
}

func traitsOf(opts Options) traits {
	t := baseTraitsOf(opts)
	t.alertingTraits = alertingTraitsOf(t.version)
	return t
}

func baseTraitsOf(opts Options) traits {
	if opts.NoNestedFolders {
		return traits{version: "10.4.0"}
	}
	switch opts.Profile {
	case Grafana11:
		return traits{version: "11.2.0", nestedFolders: true}
	case Grafana115:
		return traits{version: "11.5.0", nestedFolders: true, apis: true, alphaAPIs: true}
	case Grafana120:
		return traits{version: "12.0.1", nestedFolders: true, apis: true, earlyV2: true}
	case Grafana12:
		return traits{version: "12.3.0", nestedFolders: true, apis: true, sqlite: true}
	case Grafana13:
		return traits{version: "13.0.1", nestedFolders: true, apis: true, unified: true}
	case Grafana131, "":
		return traits{version: "13.1.0", nestedFolders: true, apis: true, unified: true, forwardsSaves: true}
	case Grafana14:
		next := baseTraitsOf(Options{Profile: Grafana131})
		next.version = "14.0.0"
		return next
	case GrafanaCloud:
		cloud := baseTraitsOf(Options{Profile: Grafana131})
		cloud.ownMinRefresh = 10 * time.Second
		return cloud
	}
	panic(fmt.Sprintf("standin: unknown profile %q", opts.Profile))
}

// uniqueTitles reports whether siblings, dashboards and folders alike, must differ in title.
func (t traits) uniqueTitles() bool { return !t.apis }

// convertsSchemas reports whether a dashboard can be read in the other schema, classic or v2, than the one it is stored in.
func (t traits) convertsSchemas() bool { return t.unified }
