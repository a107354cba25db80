package shared

// UIDs returns the uid of each item of a list, for adapter.Remote's List.
func UIDs[T any](items []T, uidOf func(T) string) (uids []string) {
	for _, item := range items {
		uids = append(uids, uidOf(item))
	}
	return uids
}
