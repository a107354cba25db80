package standin

import "fmt"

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

// Profiles lists every profile, oldest first.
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
}

func traitsOf(opts Options) traits {
	if opts.NoNestedFolders {
		return traits{version: "10.4.0"}
	}
	switch opts.Profile {
	case Grafana11:
		return traits{version: "11.2.0", nestedFolders: true}
	case Grafana12:
		return traits{version: "12.3.0", nestedFolders: true, apis: true}
	case Grafana13:
		return traits{version: "13.0.1", nestedFolders: true, apis: true, unified: true}
	case Grafana131, "":
		return traits{version: "13.1.0", nestedFolders: true, apis: true, unified: true, forwardsSaves: true}
	}
	panic(fmt.Sprintf("standin: unknown profile %q", opts.Profile))
}

// uniqueTitles reports whether siblings, dashboards and folders alike, must differ in title.
func (t traits) uniqueTitles() bool { return !t.apis }
