package persist

func openPath(string, Options) (Backend, Recovery, error) { return nil, Recovery{}, errNoFiles }
