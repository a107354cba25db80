package converge

import (
	"context"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
)

// Forecast is what Sync would find at a place, and whether it would be allowed to write.
type Forecast struct {
	// Live is nil if the place is vacant.
	Live *adapter.Live
	// Mark is the one that would be written.
	Mark    ownership.Mark
	Refusal error
	// Adopts means that the object is someone's work, and would be taken over.
	Adopts bool
	// Current means that the object was last written from this very source.
	Current bool
	// LeftAlone means that it would stay as it is, however it differs.
	LeftAlone bool
}

// Foresee judges a place as Sync does, and writes nothing. It takes the secrets to be those that
// were last written, as only the cluster has the key to their seal.
func Foresee(ctx context.Context, s *adapter.Session, c Request, want Want, folderUID string) (Forecast, error) {
	y := syncing{s, c, want}
	f, err := y.gather(ctx, y.intend(folderUID), false)
	if err != nil {
		return Forecast{}, err
	}
	forecast := Forecast{Live: f.live, Mark: f.want}
	switch standing, why := judge(f); standing {
	case refused:
		forecast.Refusal = why
	case adopting:
		forecast.Adopts = true
	case standingBy, borrowing:
		forecast.LeftAlone = true
	case holding, inheriting:
		f.want.Seal = f.live.Mark.Seal
		forecast.Current = sameSource(*f.live.Mark, f.want)
		forecast.LeftAlone = forecast.Current && want.toleratesDrift()
	}
	return forecast, nil
}
