<a:theme xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" name="paperdeck">
  <a:themeElements>
    <a:clrScheme name="paperdeck">
      <a:dk1><a:srgbClr val="1F2933"/></a:dk1>
      <a:lt1><a:srgbClr val="FFFFFF"/></a:lt1>
      <a:dk2><a:srgbClr val="14466B"/></a:dk2>
      <a:lt2><a:srgbClr val="EEF2F5"/></a:lt2>
      <a:accent1><a:srgbClr val="14466B"/></a:accent1>
      <a:accent2><a:srgbClr val="E08A1E"/></a:accent2>
      <a:accent3><a:srgbClr val="5F6B76"/></a:accent3>
      <a:accent4><a:srgbClr val="2E8B6F"/></a:accent4>
      <a:accent5><a:srgbClr val="8A4F9E"/></a:accent5>
      <a:accent6><a:srgbClr val="B5443C"/></a:accent6>
      <a:hlink><a:srgbClr val="1565A8"/></a:hlink>
      <a:folHlink><a:srgbClr val="8A4F9E"/></a:folHlink>
    </a:clrScheme>
    <a:fontScheme name="paperdeck">
      <a:majorFont><a:latin typeface="Arial"/><a:ea typeface=""/><a:cs typeface=""/></a:majorFont>
      <a:minorFont><a:latin typeface="Arial"/><a:ea typeface=""/><a:cs typeface=""/></a:minorFont>
    </a:fontScheme>
    <a:fmtScheme name="paperdeck">
      <a:fillStyleLst>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
      </a:fillStyleLst>
      <a:lnStyleLst>
        <a:ln w="6350"><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:ln>
        <a:ln w="12700"><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:ln>
        <a:ln w="19050"><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:ln>
      </a:lnStyleLst>
      <a:effectStyleLst>
        <a:effectStyle><a:effectLst/></a:effectStyle>
        <a:effectStyle><a:effectLst/></a:effectStyle>
        <a:effectStyle><a:effectLst/></a:effectStyle>
      </a:effectStyleLst>
      <a:bgFillStyleLst>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
      </a:bgFillStyleLst>
    </a:fmtScheme>
  </a:themeElements>
</a:theme>
