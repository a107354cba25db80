package simulation

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const manifestStepsPerSeed = 48

var _ = Describe("Grafana has the playlists of manifests and of people after random changes, faults and restarts", Label("manifests"), func() {
	isChosen := os.Getenv("HASHBOARD_SEEDS")+os.Getenv("HASHBOARD_SOAK_STEPS") != ""
	for _, seed := range harness.Seeds([]int{0, 1, 2, 3}, int(GinkgoRandomSeed()%100_000)*10_000, manifestStepsPerSeed) {
		It(fmt.Sprintf("with seed %d", seed), harness.MatrixUnless(isChosen), func() { playManifests(seed) })
	}
})

// manifestRun is one seed at play.
type manifestRun struct {
	*player
	counter int
	// declared is by the resource's name. theirs has the title of each playlist that a person made.
	declared map[string]declaredPlaylist
	theirs   map[string]string
}

type declaredPlaylist struct{ name, title string }

var manifestActions = slices.Concat(
	weight(4, (*manifestRun).create), weight(5, (*manifestRun).edit), weight(2, (*manifestRun).changeName), weight(2, (*manifestRun).delete),
	weight(2, (*manifestRun).createTheirs), weight(3, (*manifestRun).editInBrowser), weight(2, (*manifestRun).deleteInBrowser),
	weight(4, (*manifestRun).disturb), weight(2, func(r *manifestRun, _ *dice) { r.say("a restart"); r.RestartOperator() }),
)

func playManifests(seed int) {
	const stepsPerCheckpoint = 8
	r := &manifestRun{
		player:   newPlayer(seed, standin.Options{Profile: standin.Profiles[seed%len(standin.Profiles)]}),
		declared: map[string]declaredPlaylist{}, theirs: map[string]string{},
	}
	r.Options.ResyncPeriod, r.countsIdleTurns = resyncPeriod, true
	r.StartOperator()
	for d, checkpointIsDue := range r.takeSteps(manifestStepsPerSeed, stepsPerCheckpoint, anyAction(r, manifestActions)) {
		time.Sleep(pick(d, pauses))
		for name, title := range r.theirs {
			Expect(r.titles()).To(HaveKeyWithValue(name, title), "turn %d changed a person's playlist", r.nextTurn-1)
		}
		if !checkpointIsDue {
			continue
		}
		if r.checkpoint(); d.oneIn(3) {
			r.say("a wipe")
			r.Grafana.Wipe()
			clear(r.theirs)
			r.checkpoint()
		}
	}
	r.Kubectl("", "delete", "hbm", "--all", "--timeout=60s")
	Expect(r.titles()).To(Equal(r.theirs))
	Expect(r.Org.Annotations()).To(BeEmpty())
}

func (r *manifestRun) titles() map[string]string {
	titles := map[string]string{}
	for _, p := range r.Org.Playlists() {
		titles[p.Name] = p.Title
	}
	return titles
}

func (r *manifestRun) checkpoint() {
	GinkgoHelper()
	r.Grafana.ClearFaults()
	want := maps.Clone(r.theirs)
	for resource, p := range r.declared {
		if r.theirs[p.name] != "" {
			r.ExpectFailure(manifestNamed(resource), "NotOwned")
		} else {
			want[p.name] = p.title
			r.ExpectReady(manifestNamed(resource))
		}
	}
	Eventually(r.titles, time.Minute).Should(Equal(want))
}

func manifestNamed(name string) harness.Ref { return harness.Ref{Kind: "GrafanaManifest", Name: name} }

func (r *manifestRun) fresh(prefix string) string {
	r.counter++
	return fmt.Sprint(prefix, r.counter)
}

// apply gives a resource's playlist a new title, in the template or with a script.
func (r *manifestRun) apply(d *dice, resource, name string) {
	p := declaredPlaylist{name, r.fresh("Title ")}
	r.say("apply %s %v", resource, p)
	r.declared[resource] = p
	const spec = "template: {apiVersion: playlist.grafana.app/v0alpha1, kind: Playlist, metadata: {name: %s}, spec: {title: %s}}\n"
	if d.oneIn(3) {
		r.Apply(manifestNamed(resource), fmt.Sprintf(spec+`patch: {scripts: ['.spec.title = %q']}`, name, "Unpatched", p.title))
	} else {
		r.Apply(manifestNamed(resource), fmt.Sprintf(spec, name, p.title))
	}
}

// anyDeclared returns "" if there is no resource.
func (r *manifestRun) anyDeclared(d *dice) string {
	return pick(d, slices.Sorted(maps.Keys(r.declared)))
}

// create stays below the size of a mass removal.
func (r *manifestRun) create(d *dice) {
	if len(r.declared) < 4 {
		r.apply(d, r.fresh("manifest-"), r.fresh("ours-"))
	}
}

func (r *manifestRun) edit(d *dice) {
	if resource := r.anyDeclared(d); resource != "" {
		r.apply(d, resource, r.declared[resource].name)
	}
}

// changeName leaves out a resource that waits for a person's playlist, which it goes on claiming.
func (r *manifestRun) changeName(d *dice) {
	if resource := r.anyDeclared(d); resource != "" && r.theirs[r.declared[resource].name] == "" {
		r.apply(d, resource, r.fresh("ours-"))
	}
}

func (r *manifestRun) delete(d *dice) {
	if resource := r.anyDeclared(d); resource != "" {
		r.say("delete %s", resource)
		r.Delete(manifestNamed(resource))
		delete(r.declared, resource)
	}
}

// createTheirs also declares the person's playlist, without adopting it.
func (r *manifestRun) createTheirs(d *dice) {
	name := r.fresh("theirs-")
	r.say("a person saves %s", name)
	r.theirs[name] = "Theirs"
	r.Org.SavePlaylist(standin.Playlist{Name: name, PlaylistSpec: standin.PlaylistSpec{Title: "Theirs"}})
	if len(r.declared) < 5 {
		r.apply(d, r.fresh("manifest-"), name)
	}
}

// editInBrowser picks a playlist that is still declared, so that the operator can't be deleting it at this moment.
func (r *manifestRun) editInBrowser(d *dice) {
	if p, found := r.Org.Playlist(r.declared[r.anyDeclared(d)].name); found && r.theirs[p.Name] == "" {
		r.say("a person edits %s", p.Name)
		p.Title = "Edited"
		r.Org.SavePlaylist(p)
	}
}

func (r *manifestRun) deleteInBrowser(d *dice) {
	if name := r.declared[r.anyDeclared(d)].name; r.theirs[name] == "" {
		r.say("a person deletes %q", name)
		r.Org.DeletePlaylist(name)
	}
}

func (r *manifestRun) disturb(d *dice) {
	f := pick(d, []standin.Fault{{LoseReply: true}, {Drop: true}, {Status: 500}})
	f.Method, f.PathPrefix, f.Times = pick(d, []string{"POST", "PUT", "DELETE"}), pick(d, []string{"/apis/", "/api/annotations"}), 1+d.below(2)
	r.say("disturb %+v", f)
	r.Grafana.Inject(f)
}
