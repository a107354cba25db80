package accidents

import (
	"maps"
	"net/http"
	"slices"

	"hashboard.dev/hashboard/test/standin"
)

var faults = map[string]standin.Fault{
	"429":                {Status: http.StatusTooManyRequests},
	"500":                {Status: http.StatusInternalServerError, Body: `{"message": "Internal Server Error"}`},
	"dropped connection": {Drop: true},
	"lost reply":         {LoseReply: true},
}

// disturbance is a stop of the operator or a fault of Grafana, from before one step until after another.
type disturbance struct {
	first, last int
	// fault names one of faults. Empty, the operator stops.
	fault    string
	instance *instance
}

// planDisturbance returns nil half of the time.
func (r *run) planDisturbance(steps int) *disturbance {
	if steps == 0 || r.halfTheTime() {
		return nil
	}
	d := &disturbance{first: r.IntN(steps), instance: pick(r.dice, r.instances)}
	if d.last = d.first + pick(r.dice, []int{0, 0, 3, steps}); r.halfTheTime() {
		d.fault = pick(r.dice, slices.Sorted(maps.Keys(faults)))
	}
	return d
}

func (r *run) disturb(d *disturbance, step int) {
	switch {
	case d == nil, step != d.first:
	case d.fault == "":
		r.stopOperator()
	default:
		r.say("%s: every request gets a %s", d.instance.name, d.fault)
		d.instance.server.Inject(faults[d.fault])
		r.faulty = true
	}
}

func (r *run) recoverFrom(d *disturbance, step int) {
	if d != nil && step == d.last {
		r.heal()
	}
}

func (r *run) stopOperator() {
	if !r.stopped {
		r.say("the operator stops")
		r.StopOperator()
		r.stopped = true
	}
}

func (r *run) heal() {
	if r.faulty {
		r.say("the faults stop")
		for _, s := range r.instances {
			s.server.ClearFaults()
		}
	}
	if r.stopped {
		r.say("the operator starts")
		r.StartOperator()
	}
	r.faulty, r.stopped = false, false
}
