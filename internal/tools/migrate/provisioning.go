package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/kinds/contactpoint"
	"hashboard.dev/hashboard/internal/provisioning"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// provisioningSecret is the Secret that the user creates. All files share it, as they shared Grafana's environment.
const provisioningSecret = "grafana-provisioning"

const (
	nameTheFile = "it is a Grafana provisioning file; name it on the command line to convert it, " +
		"or keep it in a ConfigMap that a GrafanaProvisioningSet selects"
	readOnlyOriginals = "what Grafana has provisioned from a file stays read-only until another file deletes it; see docs/sidecar.md"
)

var (
	sidecarLabels = []string{"grafana_datasource", "grafana_alert"}
	// templateDeclaration matches the variables that a Go template declares, as in {{ range $i, $alert := .Alerts }}.
	templateDeclaration = regexp.MustCompile(`(?:\$(\w+)\s*,\s*)?\$(\w+)\s*:=`)
	notInAKey           = regexp.MustCompile(`[^\w-]+`)
)

// declaredItem is an item of the provisioning files, with the first document that declares it.
type declaredItem struct {
	provisioning.Item
	from *document
}

// convertProvisioning sets the output of the documents that are provisioning files in a named file, and returns the other documents.
func (r *Result) convertProvisioning(documents []*document) (others []*document, _ error) {
	var items []*declaredItem
	for _, d := range documents {
		file, isProvisioning := r.provisioningFile(d)
		if !isProvisioning {
			others = append(others, d)
			continue
		}
		d.lineEnd = "\n" // none of its text is kept
		for _, ignored := range file.Ignored {
			r.noteAt(d, "not carried over: %s", ignored)
		}
		for _, item := range file.Items {
			items = r.addItem(items, item, d)
		}
	}
	for _, item := range items {
		if err := r.printItem(item); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", item.from.File, item, err)
		}
	}
	if len(items) > 0 {
		r.noteAt(items[0].from, readOnlyOriginals)
	}
	return others, nil
}

// provisioningFile returns false for a document that is to stay as it is.
func (r *Result) provisioningFile(d *document) (_ provisioning.File, convert bool) {
	if len(d.objects) != 1 || !d.objects[0].whole || d.objects[0].value["kind"] != nil {
		return provisioning.File{}, false
	}
	file, err := readProvisioning(d.Position, strings.TrimPrefix(d.source(), "---"))
	switch {
	case errors.Is(err, provisioning.ErrOtherContent):
		return file, false
	case err != nil:
		r.noteAt(d, "not converted: %s", withoutOrigin(err))
		return file, false
	case !d.named:
		r.noteAt(d, "is unchanged: %s", nameTheFile)
		return file, false
	}
	return file, true
}

// origin starts the errors of package provisioning. A note has a position instead.
const origin = "file"

func withoutOrigin(err error) string { return strings.TrimPrefix(err.Error(), origin+": ") }

// readProvisioning returns ErrOtherContent also for a file that declares nothing, since other files have keys such as prune too.
func readProvisioning(at manifests.Position, content string) (provisioning.File, error) {
	file, err := provisioning.Read(render.Document{Origin: origin, Bytes: []byte(content), Secret: true}, provisioning.Options{
		Lookup: placeholders(content), KeepVariables: true, IsSecret: isSecret,
		SecretName: provisioningSecret, SecretScope: at.String(),
	})
	if err == nil && len(file.Items)+len(file.Ignored) == 0 {
		err = provisioning.ErrOtherContent
	}
	return file, err
}

func isProvisioningFile(file manifests.File) bool {
	if !provisioning.HasFileName(file.Name) {
		return false
	}
	_, err := readProvisioning(manifests.Position{}, file.Text())
	return err == nil
}

// placeholders fills each variable with the placeholder that valuesFrom replaces. Any variable may be a secret.
func placeholders(content string) func(string) (provisioning.Variable, error) {
	ofTemplates := map[string]bool{}
	for _, match := range templateDeclaration.FindAllStringSubmatch(content, -1) {
		ofTemplates[match[1]], ofTemplates[match[2]] = true, true
	}
	return func(name string) (provisioning.Variable, error) {
		switch {
		case ofTemplates[name]:
			return provisioning.Variable{}, errors.New("a template in this file declares too; rename one of the two")
		case len(validation.IsConfigMapKey(name)) > 0:
			return provisioning.Variable{}, errors.New("can't be the key of a Secret; write it as ${NAME}, or a dollar sign as $$")
		}
		return provisioning.Variable{Value: "${" + name + "}", Secret: true}, nil
	}
}

// isSecret judges a contact point's setting as export does. A datasource says which of its settings are secure.
func isSecret(noun, path, text string) bool {
	if noun == "datasource" {
		return strings.HasPrefix(path, "secureJsonData") || contactpoint.HasLogin(text)
	}
	return contactpoint.IsSecret(path, text)
}

// addItem merges an item into an earlier declaration of it, or appends it.
func (r *Result) addItem(items []*declaredItem, item provisioning.Item, d *document) []*declaredItem {
	if item.Err != nil {
		r.noteAt(d, "left out: %s", withoutOrigin(item.Err))
		return items
	} else if lacksPlace(item.Resource) {
		r.noteAt(d, "left out: %s needs a folder, and a datasource for each query; for Prometheus rules, use a GrafanaProvisioningSet", item)
		return items
	}
	i := slices.IndexFunc(items, func(other *declaredItem) bool {
		return other.Noun == item.Noun && other.Name == item.Name && other.Folder == item.Folder
	})
	if i < 0 {
		return append(items, &declaredItem{item, d})
	}
	var replaced bool
	if items[i].Item, replaced = provisioning.Merge(items[i].Item, item, true); replaced {
		r.noteAt(d, "%s is also in %s; where the two differ, this later one is taken", item, items[i].from.File)
	}
	return items
}

func lacksPlace(resource api.Resource) bool {
	group, isGroup := resource.(*api.GrafanaAlertRuleGroup)
	return isGroup && (group.Spec.Folder+group.Spec.FolderUID == "" || slices.ContainsFunc(group.Spec.Rules, func(rule api.AlertRule) bool {
		return slices.ContainsFunc(rule.Data, func(query api.AlertQuery) bool { return query.DatasourceUID == "" })
	}))
}

// printItem adds an item's resource to the output of its document.
func (r *Result) printItem(item *declaredItem) error {
	identity := manifests.Identity{Kind: reflect.TypeOf(item.Resource).Elem().Name(), Name: resourceName(item.Item)}
	for _, key := range nameSecretKeys(item.Item, identity.Name) {
		r.noteAt(item.from, "create the Secret %s with the key %s", provisioningSecret, key)
		r.Notes[len(r.Notes)-1].Identity = identity
	}
	item.Resource.GetSyncSpec().Adopt = true

	var fields tree
	encoded := alerting.Encode(item.Resource)
	if err := utiljson.Unmarshal(encoded, &fields); err != nil {
		return err
	}
	metadata := tree{"name": identity.Name}
	if manifests.FirstVariable(string(encoded)) != "" {
		metadata["annotations"] = tree{applier.FluxSubstitute: "disabled"}
	}
	text, err := item.from.print(&object{}, tree{"apiVersion": api.GroupVersion.String(), "kind": identity.Kind, "metadata": metadata, "spec": fields["spec"]})
	item.from.output = append(item.from.output, text)
	r.Converted++
	return err
}

// resourceName has a suffix that tells similar names apart, also among files that are converted at different times.
// The "u" keeps the name from being read as a number.
func resourceName(item provisioning.Item) string {
	slug := render.Slug(item.Name)
	slug = strings.Trim(slug[:min(len(slug), 32)], "-")
	return cmp.Or(slug, "untitled") + "-u" + render.DeriveUID(item.Noun, item.Folder, item.Name)[:8]
}

// nameSecretKeys gives a readable key to each value that was taken out of the file. It describes every key that the item reads.
func nameSecretKeys(item provisioning.Item, name string) (described []string) {
	taken := map[string]bool{}
	visit := func(within string, value api.SettingValue) {
		ref, path := value.ValueFrom.SecretKeyRef, within+value.TargetPath
		source := "the value of $" + ref.Key + " in Grafana's environment"
		if _, wasInFile := item.Secrets[ref.Key]; wasInFile {
			base := name + "." + strings.Trim(notInAKey.ReplaceAllString(path, "."), ".")
			ref.Key, source = base, fmt.Sprintf("the value of %s of %s, which is not in the output; keep the file until then", path, item)
			for n := 2; taken[ref.Key]; n++ {
				ref.Key = fmt.Sprint(base, "-", n)
			}
		}
		if !taken[ref.Key] {
			taken[ref.Key], described = true, append(described, ref.Key+", for "+source)
		}
	}
	switch resource := item.Resource.(type) {
	case *api.GrafanaDatasource:
		for _, value := range resource.Spec.ValuesFrom {
			visit("", api.SettingValue(value))
		}
	case *api.GrafanaContactPoint:
		for i, integration := range resource.Spec.Receivers {
			for _, value := range integration.ValuesFrom {
				visit(fmt.Sprintf("receivers[%d].settings.", i), value)
			}
		}
	}
	return described
}

// noteSidecarSource tells what to do with a ConfigMap or a Secret that a sidecar reads provisioning files from.
func (r *Result) noteSidecarSource(o *object) {
	labels, _ := get(o.value, "metadata.labels").(tree)
	i := slices.IndexFunc(sidecarLabels, func(label string) bool { return labels[label] != nil })
	if i >= 0 && (o.kind() == "ConfigMap" || o.kind() == "Secret") {
		r.Notes = append(r.Notes, o.note("is unchanged; select its label "+sidecarLabels[i]+
			" with a GrafanaProvisioningSet, or save its provisioning files and name them on the command line to convert them"))
	}
}

func (r *Result) noteAt(d *document, format string, args ...any) {
	r.Notes = append(r.Notes, manifests.Finding{Position: d.Position, Severity: severityNote, Message: fmt.Sprintf(format, args...)})
}
