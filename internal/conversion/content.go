package conversion

import (
	"cmp"
	"encoding/base64"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"hashboard.dev/hashboard/internal/render"
)

var downloadFields = []string{"grafanaCom", "url", "oci"}

// convertCommon applies the rules that every v5 kind except Grafana shares.
func (c *converter) convertCommon() {
	c.spec["adopt"] = true
	c.dropZero("resyncPeriod")
	if c.spec["instanceSelector"] == nil {
		c.note("it has no instanceSelector, which now means every Grafana in its namespace; if it is a patch, convert the built manifests too")
	}
}

// dropZero removes a duration that the old operator wrote for "unset".
func (c *converter) dropZero(key string) {
	if duration, err := time.ParseDuration(text(c.spec, key)); err == nil && duration == 0 {
		delete(c.spec, key)
	}
}

// keepFirst keeps the first of fields that is set, as the old operator did, drops the rest, and returns its name.
func (c *converter) keepFirst(fields ...string) (first string) {
	for _, key := range fields {
		if first != "" || blank(c.spec[key]) {
			c.drop(key, "spec."+first+" takes precedence")
		} else {
			first = key
		}
	}
	return first
}

// whyNotLive explains why a value could not be taken from the live object, and what the user can do about it.
func (c *converter) whyNotLive() string {
	switch {
	case c.from.ambiguous:
		return "its name is live in several namespaces, so say which with -n, or give the manifest a namespace"
	case c.live != nil:
		return "the live object has never been synchronised"
	}
	return "to keep it, pass --live the output of kubectl get -o yaml"
}

func (c *converter) dashboard() error {
	if c.keepFirst("folderUID", "folderRef", "folder") == "folder" {
		c.escapeFolder()
	}
	if sharing := child(c.spec, "publicSharing"); sharing != nil && blank(sharing["accessToken"]) {
		token := cmp.Or(text(c.previous, "publicSharing.accessToken"), text(c.live, "metadata.uid"))
		if set(sharing, "accessToken", token); c.live == nil {
			c.note("its public link will change, as the token was the old resource's metadata.uid; %s", c.whyNotLive())
		} else {
			c.noteManifest("spec.publicSharing.accessToken now holds the token of its public link; whoever reads it can open the dashboard")
		}
	}
	return c.content()
}

// escapeFolder escapes the old folder title, so that Hashboard does not read its slashes as a path.
func (c *converter) escapeFolder() {
	set(c.spec, "folder", strings.NewReplacer(`\`, `\\`, `/`, `\/`).Replace(text(c.spec, "folder")))
}

// content converts the fields that dashboards and library panels share.
func (c *converter) content() error {
	c.convertCommon()
	c.convertVariables()
	c.keepFirst("folderUID", "folderRef")
	c.checkSource()
	if !blank(c.spec["uid"]) {
		return nil
	}
	if c.mirroring {
		c.followContentUID()
		return nil
	}

	// v5 used spec.uid, else the uid in the content, else the resource's metadata.uid.
	own, known := c.uidInContent()
	uid := text(c.live, "status.uid")
	// The status has no uid until every instance has accepted the content.
	if uid == "" {
		if recorded := c.recordedUIDs(); len(recorded) == 1 {
			uid = recorded[0]
		}
	}
	if known {
		uid = cmp.Or(uid, text(c.live, "metadata.uid"))
	}
	switch {
	case own != "":
	case uid != "":
		c.spec["uid"] = uid
	case known:
		c.note("its uid and URL will change, and the old copy will stay in Grafana: the uid was the old resource's metadata.uid; %s", c.whyNotLive())
	default:
		c.note("its uid and URL will change unless its content, which is Jsonnet or not in the input, has a uid; %s", c.whyNotLive())
	}
	return nil
}

func (c *converter) checkSource() {
	c.dropZero("contentCacheDuration")
	if !slices.ContainsFunc(downloadFields, func(key string) bool { return !blank(c.spec[key]) }) {
		c.dropNeedless("contentCacheDuration", "nothing is downloaded")
	}
	if blank(c.spec["url"]) {
		c.dropNeedless("urlAuthorization", "there is no spec.url")
	}
	address, err := url.Parse(text(c.spec, "url"))
	if err != nil || address.Host == "" {
		return
	}
	if address.User != nil {
		c.note("spec.url holds credentials, which Hashboard refuses; move them to spec.urlAuthorization")
	}
	host := address.Hostname()
	if ip, _ := netip.ParseAddr(host); ip.IsPrivate() || !strings.Contains(host, ".") || strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".local") {
		c.note("spec.url is a private address; run the operator with --allow-download-from=%s", host)
	}
}

// uidInContent returns the uid in the content, and whether the content is in the input.
func (c *converter) uidInContent() (uid string, known bool) {
	content, name := inlineContent(c.spec), text(c.spec, "configMapRef.name")
	if name == "" {
		return uidIn(content)
	}
	configMaps := c.all.find("v1", "ConfigMap", func(o *Object) bool {
		return o.name() == name && (o.namespace() == c.from.namespace() || text(o.value, "metadata.namespace") == "")
	})
	if len(configMaps) == 1 {
		value, _ := child(configMaps[0].value, "data")[text(c.spec, "configMapRef.key")].(string)
		content = []byte(value)
	}
	return uidIn(content)
}

func inlineContent(spec tree) []byte {
	if packed := text(spec, "gzipJson"); packed != "" {
		content, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(packed), "")) // invalid content counts as unknown
		return content
	}
	return []byte(text(spec, "json"))
}

func uidIn(content []byte) (uid string, known bool) {
	parsed, err := render.ParseValues(render.Document{Bytes: content})
	return text(parsed, "uid"), err == nil && len(parsed) > 0
}

// recordedUIDs returns the uids under which the live Grafanas list this resource.
func (c *converter) recordedUIDs() []string {
	return slices.DeleteFunc(distinct(c.all.byKind[[2]string{v5, GrafanaKind}], c.recordedUID), func(uid string) bool { return uid == "" })
}

// recordedUID returns the uid under which one Grafana lists this resource, or "".
func (c *converter) recordedUID(grafana *Object) string {
	for _, entry := range list(grafana.live, "status."+c.kind.listedIn) {
		record, _ := entry.(string)
		if uid, found := strings.CutPrefix(record, c.from.namespace()+"/"+c.from.name()+"/"); found {
			return uid
		}
	}
	return ""
}

func (c *converter) folder() error {
	c.convertCommon()
	c.keepFirst("parentFolderUID", "parentFolderRef")
	if !blank(c.spec["uid"]) {
		return nil
	}
	// v5 adopted an existing folder with the same title. The uid of such a folder is only in each Grafana's status.
	uids := c.recordedUIDs()
	adoptedByTitle := slices.ContainsFunc(children(c.live, "status.conditions"), func(condition tree) bool {
		return condition["type"] == "FolderUIDMismatch" && condition["status"] == "True"
	})
	switch {
	case c.previous != nil, c.mirroring && !c.from.wasSynced():
		// A mirror keeps the uid that it has. A new folder is found by its title, as in v5.
		set(c.spec, "uid", c.previous["uid"])
	case len(uids) == 1:
		c.spec["uid"] = uids[0]
	case len(uids) == 0 && c.live != nil && !adoptedByTitle:
		c.spec["uid"] = text(c.live, "metadata.uid")
	default:
		c.note("it has no spec.uid, so it is found by its title; it keeps its uid until Grafana loses its database")
	}
	return nil
}
