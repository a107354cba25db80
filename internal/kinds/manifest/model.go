package manifest

import (
	"context"
	"errors"
	"sync"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/jq"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/sandbox"
)

// variable has a Value, or a FieldPath at which each Grafana resource has its own.
type variable struct{ Name, Value, FieldPath string }

// manifest is the model.
type manifest struct {
	placement
	template  []byte
	hasSpec   bool
	scripts   []string
	variables []variable

	digest, seal string
	// salt is known only to those who can read the Secrets that the variables come from.
	salt string
	// patched has the object for each hash of grafanaFields, so that one write runs the scripts once.
	patched  *sync.Map
	evaluate adapter.Evaluator
}

var _ interface {
	adapter.Sealed
	adapter.Bindable
	adapter.Dependent
	adapter.Fingerprinted
	adapter.Scripted
} = &manifest{}

func (m *manifest) UID() string            { return m.uid() }
func (m *manifest) Digest() string         { return m.digest }
func (m *manifest) Seal() string           { return m.seal }
func (m *manifest) Size() int              { return 2 * len(m.template) }
func (m *manifest) Binder() adapter.Binder { return m.placement }

func (m *manifest) Using(evaluate adapter.Evaluator) adapter.Model {
	copied := *m
	copied.evaluate = evaluate
	return &copied
}

// CheckScripts can only compile scripts that read a Grafana's fields.
func (m *manifest) CheckScripts(ctx context.Context, evaluate adapter.Evaluator) error {
	if len(m.fieldPaths) > 0 {
		_, err := evaluate(ctx, scriptOf(jq.Patch{Scripts: m.scripts}))
		return err
	}
	patched, err := m.objectWith(ctx, evaluate, grafanaFields{})
	if err != nil || len(m.scripts) == 0 {
		return err
	}
	unpatched, err := parseObject(m.template)
	for i, value := range patched.identity {
		if value != "" && value != unpatched.identity[i] {
			m.note = "spec.patch changes the object's apiVersion, kind, name or namespace, which is ignored"
		}
	}
	return err
}

func scriptOf(patch jq.Patch) adapter.Script {
	return adapter.Script{Key: keyedHash("", patch), Run: func(ctx context.Context) ([]byte, error) {
		output, err := patch.Apply(ctx)
		return output, patchError(err)
	}}
}

func patchError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sandbox.ErrInterrupted):
		return fault.New(api.ReasonInternalError, "spec.patch: %w", err)
	}
	return fault.New(api.ReasonInvalidContent, "spec.patch: %s", fault.Clip(fault.OneLine(err.Error()), 500))
}

// objectWith returns the patched template.
func (m *manifest) objectWith(ctx context.Context, evaluate adapter.Evaluator, fields grafanaFields) (_ object, err error) {
	if known, ok := m.patched.Load(fields.hash()); ok {
		return known.(object), nil
	}
	encoded := m.template
	if len(m.scripts) > 0 {
		patch := jq.Patch{Scripts: m.scripts, Object: m.template, Secret: m.seal != "" || fields.secret}
		for _, v := range m.variables {
			patch.Env = append(patch.Env, v.Name+"="+v.Value+fields.byPath[v.FieldPath])
		}
		if encoded, err = evaluate(ctx, scriptOf(patch)); err != nil {
			return object{}, err
		}
	}
	patched, err := parseObject(encoded)
	if err == nil && m.hasSpec && patched.fields["spec"] == nil {
		err = errors.New(`the result has no spec; a script must return the whole object, as .spec.title = "x" does`)
	}
	if field := m.nameField(); err == nil && field != "" && jsontree.Text(patched.fields, "spec", field) != m.name {
		err = errors.New("a script can't change spec." + field + ", because Grafana knows the object by it")
	}
	if err != nil {
		return object{}, patchError(err)
	}
	if m.GroupKind == dashboardKind {
		// Grafana copies this to the label that isReserved keeps out. In an export it is the id of a dashboard on another server.
		delete(jsontree.Object(patched.fields, "spec"), "id")
	}
	m.patched.Store(fields.hash(), patched)
	return patched, nil
}

// request is what a write to one Grafana is made of.
type request struct {
	objects grafana.Objects
	fields  grafanaFields
	object  object
}

func (m *manifest) prepare(ctx context.Context, s *adapter.Session) (r request, err error) {
	if r.objects, err = m.destination(ctx, s); err != nil {
		return r, err
	}
	if r.fields, err = m.readFields(ctx, s); err != nil {
		return r, err
	}
	r.object, err = m.objectWith(ctx, m.evaluate, r.fields)
	return r, err
}

// Require runs the scripts ahead of Put, during which no folder of this Grafana can be removed.
func (m *manifest) Require(ctx context.Context, s *adapter.Session) error {
	_, err := m.prepare(ctx, s)
	return err
}

func (m *manifest) Fingerprint(ctx context.Context, s *adapter.Session, live *adapter.Live) (string, error) {
	fields, err := m.readFields(ctx, s)
	return fingerprintOf(foundIn(live).Object, m.salt+fields.salt), err
}

// Matches compares the object with what Grafana made of the last write, which was from the same source.
func (m *manifest) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	return live.Fingerprint == foundIn(live).Marked.Fingerprint, nil
}

func (m *manifest) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (live *adapter.Live, _ error) {
	r, err := m.prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	err = marks.AroundObject(ctx, s, write, func() (*shared.MarkedObject, error) {
		saved, err := m.save(ctx, s, r, write.Live)
		if err != nil {
			return nil, err
		}
		marked := shared.MarkedObject{
			UID: m.of(saved).uid(), Version: m.version, ID: saved.ID(), Created: createdAt(saved), Fingerprint: fingerprintOf(saved, m.salt+r.fields.salt),
		}
		live = liveOf(m.target, r.objects, found{saved, marked})
		live.Mark, live.Fingerprint = &write.Mark, marked.Fingerprint
		return &marked, nil
	})
	if err == nil && m.GroupKind == folderKind {
		err = recordFolder(ctx, s, foundIn(live).Object, write.Live)
	}
	return live, err
}

// save returns the object as a read shows it, which for some kinds differs from the reply to the write.
func (m *manifest) save(ctx context.Context, s *adapter.Session, r request, live *adapter.Live) (saved *grafana.Resource, err error) {
	if live == nil {
		saved, err = r.objects.Create(ctx, r.object.encode(m.placement, nil))
	} else {
		was := foundIn(live).Object
		saved, err = r.objects.Update(ctx, was.Metadata.Name, r.object.encode(m.placement, was))
	}
	if grafana.IsNotFound(err) && fault.Reason(err) != api.ReasonFolderNotFound {
		// The object was deleted just now, or the version is no longer served.
		if s.Invalidate(m.discoveryName()); live != nil {
			return nil, adapter.ErrStale
		}
	}
	err = shared.WriteError(err)
	// Grafana or a plugin may quote what it refuses.
	if code := grafana.StatusCode(err); code != 0 && (m.seal != "" || r.fields.secret) {
		return nil, fault.New(fault.Reason(err), "saving %s: %w; its message is withheld, because it may quote a secret", m.label(), &grafana.StatusError{Code: code})
	} else if err != nil {
		return nil, err
	}
	// If the read fails, or shows someone's later edit, the reply is the better record.
	if read, _ := r.objects.Get(ctx, saved.Metadata.Name); read != nil && read.Metadata.ResourceVersion == saved.Metadata.ResourceVersion {
		return read, nil
	}
	return saved, nil
}
