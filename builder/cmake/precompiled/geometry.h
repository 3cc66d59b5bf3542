// The headers that most files of the GIS library read.
#include "sql/gis/geometries.h"
#include "sql/gis/geometries_traits.h"

#include <boost/geometry.hpp>
