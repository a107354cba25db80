package accidents

import "time"

// maxGap is how long one step of a commit may take, with the pause before it. The operator may
// take a commit for finished after successorWait, less the second that timestamps round off.
const maxGap = time.Second

// With these pauses a commit can last longer than successorWait, though no gap in it does.
var pauses = []time.Duration{0, 0, 5 * time.Millisecond, 30 * time.Millisecond, 100 * time.Millisecond, 200 * time.Millisecond, 400 * time.Millisecond}

func (r *run) applyAtOnce(steps []step) {
	for _, s := range steps {
		r.say("%s", s.text)
		r.must(s.do(r.Ctx))
	}
}

// applyCommit takes the steps so that the operator sees them as one commit.
//
// A longer gap would make two small removals of one mass removal, and those may go ahead. So if
// a busy machine makes a step late, the operator is stopped, as if it had crashed.
func (r *run) applyCommit(steps []step) {
	disturbance := r.planDisturbance(len(steps))
	late := time.NewTimer(maxGap)
	defer late.Stop()
	for i, s := range steps {
		time.Sleep(pick(r.dice, pauses))
		r.disturb(disturbance, i)
		r.say("%s", s.text)
		done := make(chan error, 1)
		go func() { done <- s.do(r.Ctx) }()
		select {
		case err := <-done:
			r.must(err)
		case <-late.C:
			r.say("the step is late")
			r.stopOperator()
			r.must(<-done)
		}
		late.Reset(maxGap)
		r.checkKept()
		r.recoverFrom(disturbance, i)
	}
	r.heal()
}

// applySlowly takes the steps of a repair. It makes one long pause near the end, when what is
// still missing is too little to be a mass removal.
func (r *run) applySlowly(steps []step) {
	disturbance, slow := r.planDisturbance(len(steps)), len(steps)-r.between(1, 4)
	for i, s := range steps {
		if time.Sleep(pick(r.dice, pauses) / 2); i == max(slow, 1) {
			r.letOperatorAct()
		}
		r.disturb(disturbance, i)
		r.applyAtOnce([]step{s})
		r.checkKept()
		r.recoverFrom(disturbance, i)
	}
	r.heal()
}
