# Trace import, advisor, compare and cluster.
LIBRARIES += yajl xlsxwriter
