package simulation

import (
	"fmt"
	"os"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const teamStepsPerSeed = 60

// teamSeeds are left to `make test-all`.
var teamSeeds = []int{0, 1}

var _ = Describe("Teams and permissions equal what is declared after random changes, logins, wipes and faults", Label("teams"), func() {
	isChosen := os.Getenv("HASHBOARD_SEEDS")+os.Getenv("HASHBOARD_SOAK_STEPS") != ""
	for _, seed := range harness.Seeds(teamSeeds, int(GinkgoRandomSeed()%100_000)*10_000, teamStepsPerSeed) {
		It(fmt.Sprintf("with seed %d", seed), harness.MatrixUnless(isChosen), func() { newTeamRun(seed).play(teamStepsPerSeed) })
	}
})

var teamActions = slices.Concat(
	weight(8, (*teamRun).applyTeam),
	weight(2, (*teamRun).deleteTeam),
	weight(6, (*teamRun).grant),
	weight(3, (*teamRun).logIn),
	weight(1, (*teamRun).removeUser),
	weight(4, (*teamRun).editTeamInBrowser),
	weight(1, (*teamRun).deleteTeamInBrowser),
	weight(1, (*teamRun).wipe),
	weight(3, (*teamRun).disturbRequests),
	weight(1, (*teamRun).restartOperator),
)

// teamRun is one seed at play, with one Grafana.
type teamRun struct {
	*player

	// teams is by the name of the resource, and grants by the kind of the resource "shared".
	teams  map[string]declaredTeam
	grants map[string]declaredGrant
	// keptIDs has the ids of the teams that nobody has deleted since the last checkpoint, by the name of the resource.
	keptIDs map[string]int64
}

type declaredTeam struct{ name, member, admin string }

// declaredGrant lets one team edit, and one user view.
type declaredGrant struct{ team, user string }

func newTeamRun(seed int) *teamRun {
	profile := standin.Profiles[seed%len(standin.Profiles)]
	r := &teamRun{
		player: newPlayer(seed, standin.Options{Profile: profile}),
		teams:  map[string]declaredTeam{}, grants: map[string]declaredGrant{}, keptIDs: map[string]int64{},
	}
	r.Options.SuccessorWait, r.Options.ResyncPeriod = time.Second, resyncPeriod
	return r
}

func (r *teamRun) play(steps int) {
	const stepsPerCheckpoint = 10
	r.addStrangers()
	r.StartOperator()
	for d, checkpointIsDue := range r.takeSteps(steps, stepsPerCheckpoint, anyAction(r, teamActions)) {
		time.Sleep(pick(d, pauses))
		r.require(r.checkHarm())
		if checkpointIsDue {
			r.checkpoint()
		}
	}
}
