target_sources(catena_host PRIVATE
  advice.cpp
  comparison_report.cpp
  counters_report.cpp
  html.cpp
  mapping_drawing.cpp
  page.cpp
  page_data.cpp
  snapshots.cpp
  table.cpp)
catena_embed(catena_host page.inc
  page/charts.css
  page/common.js
  page/cycles.js
  page/grid.js
  page/launch.js
  page/main.js
  page/player.js
  page/report.html
  page/roofline.js
  page/style.css
  page/timeline.js)
