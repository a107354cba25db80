package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

type dashboard struct {
	rendered render.Dashboard
	// sharing and permissions are nil unless the spec declares them.
	sharing     *api.PublicSharing
	permissions shared.Permissions
}

func (d dashboard) UID() string { return d.rendered.UID }

// Digest changes with publicSharing, so that the mark is rewritten and records the
// link. The link can then be removed even if no status recorded it.
func (d dashboard) Digest() string {
	if d.sharing != nil {
		return render.Digest([]byte(d.rendered.Digest() + " shared"))
	}
	return d.rendered.Digest()
}

func (d dashboard) Binder() adapter.Binder { return shared.BinderOf(d.rendered.Inputs) }

func (d dashboard) Size() int {
	size := len(d.rendered.JSON)
	for _, panel := range d.rendered.Panels {
		size += len(panel.Model)
	}
	return size
}

func (d dashboard) Matches(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	bound, err := shared.BindInputs(ctx, s, d.rendered, adapter.BindingIn(live.Mark))
	if err != nil {
		return false, err
	}
	// A save from the browser drops the mark from a classic dashboard.
	sameSchema := bound.V2 && live.APIVersion != "" || !bound.V2 && shared.ReadDashboardHeader(live.Body).MarkFor(live.UID) != nil
	same := live.Untouched || sameSchema && render.SameDashboard(bound.JSON, live.Body)
	if !same && sameSchema && live.Unrecorded {
		same, err = savedFromSource(ctx, s, live)
	}
	if !same || err != nil {
		return false, err
	}
	stale, err := stalePanels(ctx, s, bound.Panels, *live.Mark)
	return len(stale) == 0, err
}

// savedFromSource reports whether Hashboard made the dashboard's last save, and made it from a source. If the
// same source is still declared, any difference is a rewrite that Grafana made while saving.
func savedFromSource(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	_, message, err := s.Grafana.DashboardAt(ctx, live.UID, live.Version)
	if grafana.StatusCode(err) != 0 {
		return false, nil // without the history, every difference counts as an edit
	}
	return isFromSource(message), err
}

// isFromSource reports whether a version's message is that of a save from a source. A hand-over also
// saves people's edits, but with another message. A long mark can clip the message in the middle of "from ".
func isFromSource(message string) bool {
	const fromSource = shared.MessagePrefix + "from "
	start, _, clipped := strings.Cut(message, "…")
	return strings.HasPrefix(message, fromSource) || clipped && len(start) >= len(shared.MessagePrefix) && start == fromSource[:min(len(start), len(fromSource))]
}

func (d dashboard) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	bound, err := shared.BindInputs(ctx, s, d.rendered, adapter.BindingIn(&write.Mark))
	if err != nil {
		return nil, err
	}
	apiVersion, err := apiVersionFor(ctx, s, bound)
	if err != nil {
		return nil, err
	}
	var former ownership.Mark
	if write.Live != nil && write.Live.Mark != nil {
		former = *write.Live.Mark
	}
	write.Mark.Shared = d.sharing != nil
	if former.Shared && !write.Mark.Shared {
		if err := endSharing(ctx, s, write.Live.UID, write.StillWanted); err != nil {
			return nil, err
		}
	}
	var saved *adapter.Live
	var namesPending bool
	if write.Mark, namesPending, err = putPanels(ctx, s, bound.Panels, write.Mark, saveUnderAnotherName); err == nil {
		if why := "from " + write.Origin; apiVersion != "" {
			saved, err = saveResource(ctx, s, apiVersion, bound.JSON, write.Live, write.Mark, write.Mark.Folder, why)
		} else if saved, err = saveDashboard(ctx, s, bound.JSON, write.Live, write.Mark, write.Mark.Folder, why); fault.Reason(err) == api.ReasonTitleConflict {
			err = fmt.Errorf("something else in that folder has the same title and is left alone; change a title or the folder (%w)", err)
		}
	}
	if err != nil {
		if !fault.Transient(fault.Reason(err)) {
			// No saved mark lists the panels that were just created for this dashboard, so nothing else would remove them.
			dropPanels(ctx, s, without(write.Mark.Parts, former.Parts), "Grafana refused dashboard "+d.UID()+", which brought it")
		}
		return nil, err
	}

	if len(former.Parts) > 0 {
		dropPanels(ctx, s, without(former.Parts, write.Mark.Parts, d.rendered.ExternalPanelUIDs()), "dashboard "+d.UID()+" no longer brings it", d.UID())
	}
	if namesPending {
		_, _, err = putPanels(ctx, s, bound.Panels, write.Mark, takeName)
	}
	return saved, err
}

// without returns the uids that are in none of the other lists.
func without(uids []string, others ...[]string) []string {
	return sets.List(sets.New(uids...).Delete(slices.Concat(others...)...))
}

func (d dashboard) Title() string { return d.rendered.Title }

func (d dashboard) FindByTitle(ctx context.Context, s *adapter.Session, folderUID string) (string, error) {
	hits, err := s.Grafana.SearchTitle(ctx, d.Title())
	for _, hit := range hits {
		if hit.Title == strings.TrimSpace(d.Title()) && shared.FolderUID(hit.FolderUID) == folderUID {
			return hit.UID, err
		}
	}
	return "", err
}

func (d dashboard) Retitle(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, title string) error {
	return resave(ctx, s, live, mark, title, "replaced by uid "+d.rendered.UID)
}
