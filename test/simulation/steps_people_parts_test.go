package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"hashboard.dev/hashboard/test/standin"
)

const dropMark = "drop the mark of"

func (r *run) editPartInBrowser(d *dice) {
	held := pick(d, r.instances).read()
	key := pick(d, filter(held.partKeys(), func(key partKey) bool { return held.instance.slot(key).foreign == nil }))
	if key.uid == "" {
		return
	}
	s := held.instance.slot(key)
	datasourceEdits := map[string]func(*standin.Datasource){
		"rename":                 func(d *standin.Datasource) { d.Name = "edited " + key.uid },
		"redirect":               func(d *standin.Datasource) { d.URL = "http://edited.invalid" },
		"change the password of": func(d *standin.Datasource) { d.SecureJSONData = map[string]string{"password": "edited"} },
		"add a secret to":        func(d *standin.Datasource) { d.SecureJSONData = map[string]string{"extra": "edited"} },
		"toggle the default on":  func(d *standin.Datasource) { d.IsDefault = !d.IsDefault },
		dropMark:                 func(d *standin.Datasource) { delete(d.JSONData, markKey) },
	}
	panelEdits := map[string]func(map[string]any){
		"retitle":      func(model map[string]any) { model["title"] = "edited" },
		"add a key to": func(model map[string]any) { model["transparent"] = true },
		dropMark:       func(model map[string]any) { delete(model, markKey) },
	}
	// Without its mark, an object is known only by an id that the operator has had time to record.
	if s.incumbent == nil || s.destroyed {
		delete(datasourceEdits, dropMark)
		delete(panelEdits, dropMark)
	}

	var how string
	var err error
	if key.kind == datasourceKind {
		how = pick(d, slices.Sorted(maps.Keys(datasourceEdits)))
		err = s.instance.org.EditDatasource(key.uid, datasourceEdits[how])
	} else {
		how = pick(d, slices.Sorted(maps.Keys(panelEdits)))
		err = s.instance.org.EditLibraryPanel(key.uid, panelEdits[how])
	}
	if err != nil {
		return
	}
	r.say("%s: people %s %s %s", s.instance.name, how, key.kind, key.uid)
	if how == dropMark && s.instance.firstDefault == s {
		s.instance.firstDefault = nil // the mark is what says who asked first
	}
}

func (r *run) deletePartInBrowser(d *dice) {
	s := pick(d, r.instances)
	key, remove := pick(d, s.read().partKeys()), s.org.DeleteLibraryPanel
	if key.kind == datasourceKind {
		remove = s.org.DeleteDatasource
	}
	if key.uid != "" && remove(key.uid) == nil {
		r.say("%s: people delete %s %s", s.name, key.kind, key.uid)
		s.slot(key).lose()
		s.lastDeletion = time.Now()
	}
}

func (r *run) createOwnPart(d *dice) {
	s, own := pick(d, r.instances), fmt.Sprintf("person-%d", r.next())
	time.Sleep(time.Until(s.lastDeletion.Add(requestGap)))
	key := partKey{pick(d, partKinds), own}
	if d.oneIn(2) {
		key.uid = pick(d, partUIDs)
	}

	// What people made is written down from their request, as the operator may be at it already.
	var made heldPart
	var err error
	if key.kind == datasourceKind {
		datasource := standin.Datasource{
			UID: key.uid, Version: 1, Name: pick(d, append([]string{own, own, own}, partTitles...)), Type: "loki", Database: own,
			IsDefault: d.oneIn(3), JSONData: map[string]any{}, SecureJSONData: map[string]string{"password": own},
		}
		made, err = heldDatasource(datasource), s.org.AddDatasource(datasource)
	} else {
		made = heldPart{version: 1, title: key.uid, content: map[string]any{"type": "text", "title": key.uid, "description": ""}}
		err = s.org.AddLibraryPanel(key.uid, "")
	}
	if err == nil {
		r.say("%s: people create their own %s %s %q (default: %t)", s.name, key.kind, key.uid, made.title, made.isDefault)
		at := s.slot(key)
		at.foreign, at.incumbent, at.plausible = &made, nil, true
	}
}
