package conversion

import (
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
)

// instanceLabel is added to a v4 Grafana. In v4 the Grafana selected its dashboards; now they select it by this label.
const instanceLabel = "hashboard.dev/instance"

func (c *converter) dashboardV4() error {
	// v4 read a uid only from inline content, even if that was just a fallback. Otherwise it hashed the namespace and name.
	uid, _ := uidIn(inlineContent(c.spec))
	inline := uid != ""
	if len(inlineContent(c.spec)) == 0 {
		uid, _ = uidIn(inlineContent(child(c.live, "spec"))) // before 4.5, a download was written into the spec
	}
	if uid == "" && c.from.namespace() != "" {
		uid = fmt.Sprintf("%x", sha1.Sum([]byte(c.from.namespace()+c.from.name())))
	}

	source := c.keepFirst("grafanaCom", "url", "configMapRef", "gzipConfigMapRef", "gzipJson", "json", "jsonnet")
	address, _, _ := strings.Cut(text(c.spec, "url"), "?")
	if strings.HasSuffix(address, ".jsonnet") || strings.HasSuffix(address, ".grafonnet") {
		message := "Hashboard evaluates no Jsonnet from a URL; put the program in spec.jsonnet, and convert it again"
		if uid != "" {
			message += " (its uid is " + uid + ")"
		}
		return errors.New(message)
	}
	c.declareLibrariesV4()
	switch {
	case uid == "":
		c.note("its uid and URL will change, as the uid came from its namespace, which the manifest doesn't name; %s", c.whyNotLive())
	case !inline || source != "json" && source != "gzipJson":
		c.spec["uid"] = uid
	}
	set(c.spec, "configMapRef", take(c.spec, "gzipConfigMapRef"))
	set(c.spec, "folder", take(c.spec, "customFolderName"))
	c.escapeFolder()
	c.checkSource()
	c.selectV4()
	return nil
}

// selectV4 points a dashboard or folder at the Grafanas whose dashboardLabelSelector chose it.
func (c *converter) selectV4() {
	c.spec["adopt"] = true
	if len(c.all.byKind[[2]string{v4, "Grafana"}]) == 0 {
		c.note("no Grafana is in the input, so it goes to those in its own namespace; pass --live the Grafana that chose it")
		return
	}
	grafanas := c.all.find(v4, "Grafana", func(g *Object) bool {
		return slices.ContainsFunc(children(g.value, "spec.dashboardLabelSelector"), c.from.selectedBy)
	})
	if len(grafanas) == 0 {
		c.spec["suspend"] = true
		c.note("no Grafana's dashboardLabelSelector chose it, so it is suspended")
		return
	}

	// Each v4 operator ran one Grafana, and by default looked in that namespace alone.
	elsewhere := func(g *Object) bool { return g.namespace() != c.from.namespace() }
	if local := slices.DeleteFunc(slices.Clone(grafanas), elsewhere); len(local) > 0 {
		if len(local) < len(grafanas) {
			c.note("it goes only to the Grafana in its own namespace, though one elsewhere selects its labels too")
		}
		grafanas = local
	} else if c.spec["allowCrossNamespaceImport"] = true; !slices.Contains(distinct(grafanas, (*Object).namespace), "") {
		c.spec["instanceNamespaces"] = toAnySlice(distinct(grafanas, (*Object).namespace))
	}
	if names := distinct(grafanas, (*Object).name); len(names) == 1 {
		set(c.spec, "instanceSelector.matchLabels", tree{instanceLabel: names[0]})
	} else {
		add(c.spec, "instanceSelector.matchExpressions", tree{"key": instanceLabel, "operator": "In", "values": toAnySlice(names)})
	}
}

// folderV4 sets no uid, because v4 let Grafana choose it. Like v4, Hashboard finds the folder by its title.
func (c *converter) folderV4() error {
	var items []tree
	for i, permission := range children(c.spec, "permissions") {
		item := tree{"permission": take(permission, "permissionLevel")}
		target, who := text(permission, "permissionTargetType"), take(permission, "permissionTarget")
		if id := json.Number(fmt.Sprint(who)); target != "role" && json.Valid([]byte(id)) {
			who = id
		}
		delete(permission, "permissionTargetType")
		c.reportRest(permission, fmt.Sprintf("spec.permissions[%d]", i))
		item[target], items = who, append(items, item)
	}
	if len(items) == len(list(c.spec, "permissions")) {
		delete(c.spec, "permissions")
	}
	if len(items) > 0 {
		encoded, err := json.Marshal(tree{"items": items})
		if err != nil {
			return fmt.Errorf("spec.permissions: %w", err)
		}
		c.spec["permissions"] = string(encoded)
	}
	c.selectV4()
	return nil
}

// datasourcesV4 creates one resource for each datasource. v4 wrote the whole list to a provisioning file.
func (c *converter) datasourcesV4() error {
	entries := children(c.spec, "datasources")
	if len(entries) == 0 || len(entries) != len(list(c.spec, "datasources")) {
		return errors.New("spec.datasources is not a list of datasources")
	}
	delete(c.spec, "datasources")
	delete(c.spec, "name") // the provisioning file's name
	c.reportRest(c.spec, "spec")

	c.object["kind"] = "GrafanaDatasource"
	var names []string
	for i, entry := range entries {
		converted, name := c.object, c.from.name()
		if len(entries) > 1 {
			name = strings.Trim(name+"-"+render.Slug(text(entry, "name")), "-")
		}
		for slices.Contains(names, name) {
			name = fmt.Sprintf("%s-%d", name, i+1)
		}
		if names = append(names, name); i > 0 {
			converted = c.addObject(api.GroupVersion.String(), "GrafanaDatasource", name)
			set(converted, "metadata", runtime.DeepCopyJSONValue(c.object["metadata"]))
		}
		set(converted, "metadata.name", name)
		converted["spec"] = tree{"adopt": true, "datasource": c.datasourceV4(entry)}
	}
	return nil
}

var variableOrDollar = regexp.MustCompile(`\$(\$|\{\w+\}|__(env|file)\{[^}]*\}|\w+)`)

func (c *converter) datasourceV4(entry tree) any {
	name := text(entry, "name")
	for _, field := range [][2]string{{"customJsonData", "jsonData"}, {"customSecureJsonData", "secureJsonData"}} {
		if entry[field[0]] != nil && len(child(entry, field[1])) > 0 {
			c.note("%s of datasource %q is not carried over: %s takes precedence", field[1], name, field[0])
		}
		set(entry, field[1], take(entry, field[0]))
	}
	for _, key := range []string{"password", "basicAuthPassword"} {
		if get(entry, "secureJsonData."+key) == nil {
			set(entry, "secureJsonData."+key, take(entry, key))
		}
	}
	if take(entry, "editable") != true {
		c.note("datasource %q is read-only in Grafana, and stays so; have the old operator apply editable: true before you stop it", name)
	}
	if blank(entry["uid"]) {
		c.note("Grafana chose the uid of datasource %q; set spec.uid to it, or it will report TitleConflict, which names it", name)
	}
	// Grafana expands variables in provisioning files, but not in datasources saved through its API.
	return mapStrings(entry, func(s string) string {
		return variableOrDollar.ReplaceAllStringFunc(s, func(match string) string {
			if match == "$$" {
				return "$"
			}
			c.note("datasource %q uses a variable from Grafana's environment, which is no longer expanded; supply it with spec.valuesFrom", name)
			return match
		})
	})
}
