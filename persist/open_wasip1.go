package persist

func openPath(string, Options) (b Backend, repaired bool, err error) { return nil, false, errNoFiles }
