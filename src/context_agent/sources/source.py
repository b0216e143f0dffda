from ..material import Source as Source
