package adapter

import (
	"context"

	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// Withheld is shown in place of a secret.
const Withheld = render.SecretPlaceholder

// Rendered is a Model that was rendered from its source, so that the CLI can show it.
type Rendered interface {
	Model
	// Preview returns the model as a Grafana with these datasources would get it. past is how the inputs were
	// bound before. If an input has no datasource, Preview fails with DatasourceNotFound and leaves the inputs unbound.
	Preview(available []render.Datasource, past Binding) (Preview, error)
}

// Preview is what `hashboard render` and `hashboard diff` print. Every secret in it must be replaced by Withheld.
type Preview struct {
	Title string
	// JSON is the content, with no ownership mark and no version.
	JSON []byte
	// Binding is set for a model that HasInputs.
	Binding Binding
	// Diff compares the content with plan.Live, which is not nil. It only reads Grafana.
	Diff func(ctx context.Context, s *Session, plan Plan) (Diff, error)
}

// Plan is a write that a sync would make.
type Plan struct {
	// Live is nil if the object would be created.
	Live *Live
	Mark ownership.Mark
	// Current means that the object was last written from the same source.
	Current bool
	MayTake MayTake
}

// Diff is an object before and after a write, as JSON trees that differ only where the write changes something.
type Diff struct {
	Before, After map[string]any
	// Dashboard means that the trees are dashboards, which are compared by panel and variable. V2 gives their schema.
	Dashboard, V2 bool
	// SecretFields has the paths of the fields that a Secret sets. A boolean among them cannot hold Withheld.
	SecretFields []string
	// Parts are the other objects that the write creates, updates or deletes.
	Parts []PartDiff
}

// PartDiff is the change to an object that is written along with another, such as a dashboard's library panel or a group's rule.
type PartDiff struct {
	Noun, Name string
	// Before is nil for a new object, and After for a deleted one.
	Before, After map[string]any
}

// The remaining interfaces are optional for a Rendered model.

// InputUser is a model that can have datasource inputs.
type InputUser interface{ HasInputs() bool }

// HasInputs reports whether a model's Preview depends on the datasources.
func HasInputs(model Model) bool {
	user, ok := model.(InputUser)
	return ok && user.HasInputs()
}

// DatasourceProvider is a model that other models' inputs can be bound to.
type DatasourceProvider interface{ Datasource() render.Datasource }

// PanelProvider is a model whose write creates library panels, which dashboards can then show.
type PanelProvider interface{ LibraryPanelUIDs() []string }

// Checker is a model that can tell, without writing, why Grafana would refuse it.
type Checker interface {
	// Check fails with the reason that the write would fail with.
	Check(ctx context.Context, s *Session, plan Plan, applied Applied) error
}

// Applied describes a Grafana after all the manifests have been applied to it.
type Applied struct {
	Datasources func() ([]render.Datasource, error)
	// LibraryPanelUIDs has only the panels that the manifests provide.
	LibraryPanelUIDs []string
}

// AccessDiffer is a model with settings for who may see the object.
type AccessDiffer interface {
	// DiffAccess returns those of the settings that the resource declares. live is nil for a new object.
	DiffAccess(ctx context.Context, s *Session, live *Live) (Diff, error)
}

// Composite is a model whose parts are unique in a Grafana, as its uid is.
type Composite interface {
	// UniqueParts names them for a message, such as "the rule uid x".
	UniqueParts() []string
}

// Warner is a model that can be written, and may still be a mistake.
type Warner interface{ Warnings() []string }

// Dashboard is a model whose content lint looks into.
type Dashboard interface {
	// Unbound returns the dashboard before its inputs are filled in.
	Unbound() render.Dashboard
}

// Refresher is a model with a refresh interval, which Grafana limits.
type Refresher interface{ Refresh() string }
