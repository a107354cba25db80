package notificationpolicy

import (
	"context"
	"encoding/json"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

const treeMarks = shared.AnnotatedMarks("hashboard-policy")

// treeRemote takes a tree that is still Grafana's default for one that doesn't exist, so that it is free to take.
type treeRemote struct{}

func (treeRemote) Noun() string { return "notification policy" }

func (treeRemote) List(context.Context, *adapter.Session) ([]string, error) {
	return []string{grafana.TreeName}, nil
}

func readTree(ctx context.Context, s *adapter.Session) (a grafana.Alerting, tree grafana.Tree, err error) {
	if a, err = shared.Alerting(ctx, s); err == nil {
		tree, err = a.Tree(ctx)
	}
	return a, tree, err
}

func isFree(tree grafana.Tree) bool { return tree.IsDefault() && !tree.Provenance.Provisioned() }

func treeURL(s *adapter.Session) string { return s.Grafana.Link("alerting", "routes") }

func liveTree(s *adapter.Session, tree grafana.Tree) *adapter.Live {
	return &adapter.Live{
		UID: grafana.TreeName, URL: treeURL(s), Body: alerting.Encode(tree), Fingerprint: alerting.Hash(tree.Route), Provisioned: tree.Provenance.Provisioned(),
		Label: "a notification policy other than Grafana's default", Remedy: "add to it with a GrafanaNotificationPolicyRoute", ServesOthers: true,
	}
}

func treeIn(live *adapter.Live) (tree grafana.Tree) {
	_ = json.Unmarshal(live.Body, &tree) // liveTree encoded it from the same type
	return tree
}

func (treeRemote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	_, tree, err := readTree(ctx, s)
	if err != nil {
		return nil, err
	}
	live := liveTree(s, tree)
	if err := treeMarks.AddTo(ctx, s, live, record); err != nil {
		return nil, err
	}
	switch {
	case live.Mark != nil && !live.Mark.Released || live.Fingerprint == record.Fingerprint:
		live.Label = "the notification policy"
	case isFree(tree):
		return nil, nil
	default:
		live.Remedy = "reset it in Grafana; `hashboard export --alerting` prints it as a resource"
	}
	return live, nil
}

func (r treeRemote) Exists(ctx context.Context, s *adapter.Session, _ string) (bool, error) {
	if _, tree, err := readTree(ctx, s); err != nil || !isFree(tree) {
		return err == nil, err
	}
	mark, available, err := treeMarks.Find(ctx, s, grafana.TreeName)
	return mark != nil || !available, err
}

func (treeRemote) SetMark(ctx context.Context, s *adapter.Session, _ *adapter.Live, mark ownership.Mark) error {
	return treeMarks.Write(ctx, s, shared.AnnotatedMark{Mark: mark})
}

// Delete restores Grafana's default tree.
func (treeRemote) Delete(ctx context.Context, s *adapter.Session, _ string, live *adapter.Live) error {
	if live == nil {
		return nil
	}
	a, err := shared.Alerting(ctx, s)
	if err == nil {
		err = shared.WriteError(a.ResetTree(ctx))
	}
	if err != nil {
		return err
	}
	return treeMarks.Delete(ctx, s, grafana.TreeName)
}
