package manifests

import (
	"context"
	"fmt"

	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Render gives each resource its Model, or reports why it has none. It leaves out those that are not wanted; nil wants all.
func (c *Cluster) Render(ctx context.Context, wanted func(*Resource) bool) {
	// claimants has the resources that want each uid, by kind and uid.
	claimants := map[[2]string][]*Resource{}
	for _, r := range c.Resources {
		if wanted != nil && !wanted(r) {
			continue
		}
		if r.Manifest != nil {
			c.checkFolder(r)
			c.render(ctx, r)
		}
		if r.Model != nil {
			place := [2]string{r.Kind.Name, r.Model.UID()}
			c.checkUID(r, claimants[place])
			claimants[place] = append(claimants[place], r)
		}
	}
}

func (c *Cluster) checkUID(r *Resource, earlier []*Resource) {
	uid := r.Model.UID()
	for _, other := range earlier {
		switch {
		case r.Manifest != nil && other.Manifest != nil && r.meets(other):
			c.About(r.Manifest, Error, "%s has the same uid, %s, as %s", r.Label, uid, other.Label)
			return
		// Files don't say where they go, and one with no uid gets it from its resource.
		case r.Manifest == nil && other.Manifest == nil && uid != render.DeriveUID("dashboard", r.Object.GetNamespace(), r.Object.GetName()):
			c.Add(Finding{Position: Position{File: r.Label}, Severity: Warning,
				Message: fmt.Sprintf("it has the same uid, %s, as %s, so one Grafana can't hold both", uid, other.Label)})
			return
		}
	}
}

func (c *Cluster) render(ctx context.Context, r *Resource) {
	main, found := c.mainContent(ctx, r)
	if r.Kind.Name == kinds.Datasource.Name {
		c.renderDatasource(ctx, r, main)
		return
	}
	layers, ok := c.ReadAll(ctx, r.Manifest, r.Layers)
	if !found || !ok {
		return
	}
	var err error
	if r.Model, err = r.Render(main, layers); err != nil {
		c.About(r.Manifest, Error, "%v", err)
	}
}

// renderDatasource checks all the values that are known. It then leaves out those from Secrets, so that the other settings can be shown.
func (c *Cluster) renderDatasource(ctx context.Context, r *Resource, settings source.Content) {
	var values []source.Content
	found := true
	for _, ref := range r.Layers {
		value, ok := c.Read(ctx, r.Manifest, ref)
		if value == nil && isSecret(ref) {
			value, ok = &source.Content{Field: ref.Field, Bytes: []byte(kinds.Withheld), Secret: true}, true
		}
		if found = found && ok; value != nil {
			values = append(values, *value)
		}
	}
	if !found {
		return
	}
	_, err := r.Render(settings, values)
	if err != nil {
		// Text that Flux will fill in is no number or boolean yet.
		withhold(values, func(value source.Content) bool { return HasVariable(string(value.Bytes)) })
		_, err = r.Render(settings, values)
	}
	if err == nil {
		withhold(values, func(value source.Content) bool { return value.Secret })
		r.Model, err = r.Render(settings, values)
	}
	if err != nil {
		c.About(r.Manifest, Error, "%v", err)
	}
}

func withhold(values []source.Content, hidden func(source.Content) bool) {
	for i, value := range values {
		if hidden(value) {
			values[i] = source.Content{Field: value.Field, Bytes: []byte(kinds.Withheld), Secret: true}
		}
	}
}

func (c *Cluster) mainContent(ctx context.Context, r *Resource) (main source.Content, ok bool) {
	var err error
	switch {
	case r.Source != nil:
		content, ok := c.Read(ctx, r.Manifest, *r.Source)
		if content != nil {
			main = *content
		}
		return main, ok
	case r.Inline != nil:
		main.Origin = r.Inline.Field
		if main.Bytes, err = r.Inline.Bytes(); err != nil {
			c.About(r.Manifest, Error, "%s: %v", main.Origin, err)
		}
	case r.Download != nil:
		secrets, ok := c.ReadAll(ctx, r.Manifest, r.Download.Secrets)
		if !ok || c.options.Downloader == nil {
			return main, false
		}
		var credentials []string
		for _, secret := range secrets {
			credentials = append(credentials, secret.Credential())
		}
		request := r.Download.Request(credentials)
		main.Origin = request.String()
		if _, main.Bytes, err = c.options.Downloader.Fetch(ctx, request, 0); err != nil {
			c.About(r.Manifest, Error, "%v", err)
		}
	}
	return main, err == nil
}
