package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// content is what a resource's sources amount to in this pass.
type content struct {
	// picks holds the references that resolved, whether or not they rendered.
	picks []source.Pick
	// current is nil if err is set. lastGood is what Grafana last accepted, if that differs.
	current, lastGood *edition
	err               error
	// undecided means that it is too early to say: Grafana has to be asked what it holds, or a first download is under way.
	undecided bool
}

// served is the edition that Grafana should hold, or nil.
func (c content) served() *edition { return cmp.Or(c.current, c.lastGood) }

func (p *pass) loadContent(ctx context.Context) (c content) {
	choices := slices.Clone(p.memory.choices)
	p.resolve(ctx, &c)
	if c.err == nil {
		c.err = p.findCycle(ctx)
	}
	var in inputs
	if c.err == nil {
		in, c.err = p.inputsOf(ctx, c.picks)
		c.undecided = fault.Reason(c.err) == api.ReasonProgressing
	}
	if c.undecided {
		p.memory.choices = choices
		return c
	}

	if c.err == nil {
		c.current, c.err = p.render(ctx, in)
	}
	if c.err == nil || fault.Reason(c.err) == api.ReasonInvalidContent {
		for _, pick := range c.picks {
			pick.NoteKeyHeld()
			p.memory.choices[slices.IndexFunc(p.memory.choices, func(c api.Choice) bool { return c.Field == pick.Ref.Field })] = pick.Choice
		}
	}
	if good := p.lastGood(); good != nil && (c.current == nil || c.current.digest != good.digest || c.current.seal != good.seal) {
		c.lastGood = good
	}
	return c
}

// resolve picks a generation for every reference that it can, and notes the first failure.
func (p *pass) resolve(ctx context.Context, c *content) {
	var choices []api.Choice
	for _, ref := range p.declaration.Refs() {
		if !p.mayRead(p.name.Namespace, ref.Namespace) {
			c.err = cmp.Or(c.err, notAReader(p.name.Namespace))
			continue
		}
		ref = p.markMember(ctx, ref)
		past, recorded := choiceFor(p.memory.choices, ref)
		pick, err := p.sources.Resolve(ctx, ref, past)
		if rivalled := len(pick.Choice.Generations) > 1; !recorded && rivalled {
			if past, err = p.recall(ctx, pick); err != nil {
				c.err, c.undecided = err, true
				return
			}
			past.Field = ref.Field
			pick, err = p.sources.Resolve(ctx, ref, past)
		}
		if err == nil {
			pick = source.Referee(pick, past, p.now, p.ContestAfter)
		}
		absent := false
		if ref.Optional {
			absent, err = p.checkOptional(ctx, &pick, err)
		}
		if err == nil && !absent {
			c.picks = append(c.picks, pick)
		}
		choices, c.err = append(choices, pick.Choice), cmp.Or(c.err, err)
	}
	p.memory.choices = choices
}

// markMember has the source of a set's member tell ConfigMaps apart exactly as its set does.
func (p *pass) markMember(ctx context.Context, ref source.Ref) source.Ref {
	if name, isMember := setOf(p.resource); isMember && p.isSource(ref) {
		var set api.GrafanaDashboardSet
		_ = p.cache.Get(ctx, name, &set, client.UnsafeDisableDeepCopy) // a set that is gone has no annotation of its own
		ref.OfMember, ref.FolderAnnotation = true, set.Spec.FolderAnnotation
	}
	return ref
}

// checkOptional fails for a layer that has only just vanished, so that a prune gap publishes nothing.
func (p *pass) checkOptional(ctx context.Context, pick *source.Pick, resolveErr error) (absent bool, err error) {
	if absent, err = p.sources.Absent(ctx, *pick, resolveErr); err != nil {
		return false, err
	}
	until := pick.Miss(absent, p.now, p.declaration.Grace)
	if until.IsZero() {
		return absent, nil
	}
	p.dueAt(until)
	return true, fault.New(api.ReasonSourceNotFound, "the optional layer spec.%s (%s) has vanished, and is dropped at %s unless it returns",
		pick.Ref.Field, pick.Ref, until.UTC().Format(time.RFC3339))
}
