package persist

func (*File) openPath(string) error { return errNoFiles }
