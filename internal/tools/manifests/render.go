package manifests

import (
	"context"
	"fmt"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/kinds/dashboard"
	"hashboard.dev/hashboard/internal/source"
)

// Render gives each wanted resource its Model, or reports why it has none. If wanted is nil, it renders all resources.
func (c *Cluster) Render(ctx context.Context, wanted func(*Resource) bool) {
	// byUID has the resources that declare each uid, by kind and uid.
	byUID := map[[2]string][]*Resource{}
	for _, r := range c.Resources {
		if wanted != nil && !wanted(r) {
			continue
		}
		if r.Manifest != nil {
			c.checkFolder(r)
			c.checkParents(r)
			c.checkAllowed(r)
			var err error
			if r.Model, err = c.render(ctx, r); err != nil {
				c.reportError(r.Manifest, r.errorPrefix, err, r.documents)
			}
		}
		if r.Model != nil {
			key := [2]string{r.Kind.Name, r.Model.UID()}
			c.checkUID(r, byUID[key])
			byUID[key] = append(byUID[key], r)
			c.checkParts(r, byUID)
		}
	}
}

// checkParts reports the parts of r's object that an earlier resource has too, and adds them to earlier.
func (c *Cluster) checkParts(r *Resource, earlier map[[2]string][]*Resource) {
	composite, ok := r.Model.(adapter.Composite)
	if !ok {
		return
	}
	for _, part := range composite.UniqueParts() {
		key := [2]string{r.Kind.Name, part}
		if i := slices.IndexFunc(earlier[key], r.sharesGrafanaWith); i >= 0 {
			c.About(r.Manifest, DuplicateUID, "%s has %s, as %s does", r.Label, part, earlier[key][i].Label)
		} else if i := slices.IndexFunc(earlier[key], r.MayShareGrafanaWith); i >= 0 {
			c.About(r.Manifest, LikelyDuplicateUID, "%s has %s, as %s does, and both may go to one Grafana", r.Label, part, earlier[key][i].Label)
		}
		earlier[key] = append(earlier[key], r)
	}
}

func (c *Cluster) checkUID(r *Resource, earlier []*Resource) {
	uid := r.Model.UID()
	for _, other := range earlier {
		switch {
		case r.Manifest != nil && other.Manifest != nil && r.sharesGrafanaWith(other):
			c.About(r.Manifest, DuplicateUID, "%s has the same uid, %s, as %s", r.Label, uid, other.Label)
			return
		// A bare file does not say which Grafana it goes to, so this is only a warning. A
		// file with no uid is left out, as its resource will give it one.
		case r.Manifest == nil && other.Manifest == nil && uid != dashboard.DefaultUID(r.Object):
			c.Add(Finding{Position: Position{File: r.Label}, Code: LikelyDuplicateUID,
				Message: fmt.Sprintf("it has the same uid, %s, as %s, so one Grafana can't hold both", uid, other.Label)})
			return
		}
	}
	for _, other := range earlier {
		if r.Manifest != nil && other.Manifest != nil && r.MayShareGrafanaWith(other) {
			c.About(r.Manifest, LikelyDuplicateUID, "%s has the same uid, %s, as %s, and both may go to one Grafana", r.Label, uid, other.Label)
			return
		}
	}
}

// render reads and renders a resource's inputs with the operator's code.
func (c *Cluster) render(ctx context.Context, r *Resource) (adapter.Rendered, error) {
	var picks []source.Pick
	complete := true
	r.documents, r.Lacks = r.inlineDocuments(), ""
	for _, ref := range r.Refs() {
		pick, content, ok := c.Read(ctx, r.Manifest, ref)
		if pick != nil {
			picks = append(picks, *pick)
			r.documents = append(r.documents, c.sourceByUID[pick.Winner.UID].documentsIn(*content)...)
		} else if !ok && !isSecret(ref) && c.isMissing(ctx, ref) {
			r.Lacks = ref.Kind
		}
		complete = complete && (ok || r.LayersAreValues && isSecret(ref))
	}
	reader, declaration := desired.Reader{Sources: c.sources, Downloader: c.options.Downloader}, r.Declaration
	inputs, credentials := desired.InputsOf(r.Object.GetNamespace(), declaration, picks)
	if r.Download != nil {
		if reader.Downloader == nil || len(credentials) < len(r.Download.Refs()) {
			return nil, nil
		}
		request, err := reader.DownloadRequest(ctx, declaration, credentials)
		if err != nil {
			return nil, err
		}
		file, _, err := reader.Downloader.Fetch(ctx, request, 0)
		if err != nil {
			c.About(r.Manifest, DownloadFailed, "%s%v", r.errorPrefix, err)
			return nil, nil
		}
		inputs.Main = desired.Downloaded(request, file.Revision)
	}
	if !complete {
		// Content in the spec may be badly encoded too, which is worth reporting in the same run.
		_, err := reader.Read(ctx, declaration, inputs.Main)
		return nil, err
	}
	if len(r.Jsonnet.Artifacts()) > 0 {
		if reader.Downloader == nil {
			return nil, nil
		}
		var err error
		if inputs, err = reader.FetchLibraries(ctx, declaration, inputs); err != nil {
			c.About(r.Manifest, DownloadFailed, "%s%v", r.errorPrefix, err)
			return nil, nil
		}
	}
	if r.LayersAreValues {
		declaration.Render = r.renderWithoutSecrets
	}
	r.Inputs = inputs
	model, _, err := reader.Render(ctx, declaration, inputs)
	if linked, ok := model.(adapter.Linked); ok && err == nil {
		if model, err = linked.Link(c.View()); err != nil {
			if codeOf(err) == MissingResource {
				r.Lacks = "GrafanaDatasource"
			}
			return nil, err
		}
	}
	rendered, _ := model.(adapter.Rendered) // nil beside an error
	return rendered, err
}

// inlineDocuments returns the content that is in the resource's own manifest, if there is any.
func (r *Resource) inlineDocuments() []document {
	if r.Inline == nil || r.errorPrefix != "" {
		return nil
	}
	if r.Inline.Field == "spec.rules" {
		return []document{r.Manifest.specDocument(r.Inline.Field)}
	}
	content, _ := r.Inline.Bytes() // rendering reports the error
	return []document{r.Manifest.textDocument(r.Inline.Field, "", content)}
}

// renderWithoutSecrets checks all the values that the manifests hold. It then renders
// again without those from Secrets, so that the other settings can be shown.
func (r *Resource) renderWithoutSecrets(main source.Content, values []source.Content) (adapter.Rendered, error) {
	withheld := func(field string) source.Content {
		return source.Content{Field: field, Bytes: []byte(adapter.Withheld), Secret: true}
	}
	renderWithout := func(hidden func(source.Content) bool) (adapter.Rendered, error) {
		for i, value := range values {
			if hidden(value) {
				values[i] = withheld(value.Field)
			}
		}
		return r.Render(main, values)
	}
	for _, ref := range r.Layers {
		if isSecret(ref) && !slices.ContainsFunc(values, func(value source.Content) bool { return value.Field == ref.Field }) {
			values = append(values, withheld(ref.Field))
		}
	}
	if _, err := r.Render(main, values); err != nil {
		// A variable that Flux will substitute is not a number or a boolean yet.
		if _, err := renderWithout(func(value source.Content) bool { return HasVariable(string(value.Bytes)) }); err != nil {
			return nil, err
		}
	}
	return renderWithout(func(value source.Content) bool { return value.Secret })
}
