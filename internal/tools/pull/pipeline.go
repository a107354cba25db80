package pull

import (
	"cmp"
	"context"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/source"
)

// A pipeline renders any content as one resource would, one adjustment at a time.
type pipeline struct {
	adapter.Adjustments
	layers []source.Content
	// secretVariables has the values that a Jsonnet program gets from Secrets.
	secretVariables []string
	// stages starts with the source alone, and ends with all adjustments.
	stages []stage
	render func(stage, []byte) (map[string]any, error)
}

// A stage is a resource with some of its adjustments, of which name is the last.
type stage struct {
	name     string
	resource api.Resource
	layers   int
}

func (p *puller) pipelineOf(ctx context.Context, t *target, main source.Content) (*pipeline, error) {
	r := t.resource
	l := &pipeline{Adjustments: r.Kind.Puller.Adjustments(r.Object)}
	l.stages = []stage{{resource: l.Bare}}
	for i, input := range r.Inputs.Layers {
		layer, from, err := p.cluster.ReadInput(ctx, r, input)
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("the layer spec.%s (%s)", input.Field, cmp.Or(from.KeyFiles[layer.Key], layer.Origin))
		l.layers, l.stages = append(l.layers, layer), append(l.stages, stage{name, l.Bare, i + 1})
	}
	for _, input := range r.Inputs.Imports {
		if input.Status.Kind != source.Secret {
			continue
		}
		data, err := p.cluster.Sources().ReadAll(ctx, source.Pick{Winner: *input.Object})
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			if input.Status.Key == "" || input.Status.Key == key {
				l.secretVariables = append(l.secretVariables, source.TrimValue(value))
			}
		}
	}
	for _, s := range l.Stages {
		l.stages = append(l.stages, stage{s.Field, s.Resource, len(l.layers)})
	}
	l.render = func(s stage, content []byte) (map[string]any, error) {
		main.Bytes = content
		model, err := r.Kind.Declare(s.resource).Render(main, l.layers[:s.layers])
		if linked, ok := model.(adapter.Linked); ok && err == nil {
			model, err = linked.Link(p.session.Cluster)
		}
		if err != nil {
			return nil, err
		}
		rendered, err := model.Preview(p.datasources, adapter.BindingIn(t.live.Mark))
		if err != nil {
			return nil, err
		}
		return r.Kind.Puller.Tree(rendered, t.live)
	}
	return l, nil
}

func (l *pipeline) renderAlone(content []byte) (map[string]any, error) {
	tree, err := l.render(l.stages[0], content)
	if err != nil {
		return nil, fmt.Errorf("its source doesn't render without its layers and patches, so they can't be told apart: %w", err)
	}
	return tree, nil
}

func (l *pipeline) renderAll(content []byte) (map[string]any, error) {
	return l.render(l.stages[len(l.stages)-1], content)
}

// setters returns a function that names the last adjustment to change a place in what the content renders to, or "".
func (l *pipeline) setters(content []byte) func(jsontree.Path) string {
	trees := make([]map[string]any, len(l.stages))
	for i, s := range l.stages {
		trees[i], _ = l.render(s, content) // a stage that doesn't render by itself is passed over
	}
	return func(at jsontree.Path) (name string) {
		if len(at) > 0 {
			name = l.Fixed[at[0].Key]
		}
		value := at.In(trees[0])
		for i, tree := range trees {
			if next := at.In(tree); tree != nil && !jsontree.Equal(value, next) {
				name, value = l.stages[i].name, next
			}
		}
		return name
	}
}
