from .page import identification_page as identification_page
